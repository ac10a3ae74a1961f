"""What each step adds to the names given on the real clips: each is turned off in turn.

python -m benchmarks.naming
"""

from contextlib import ExitStack
from dataclasses import replace
from unittest import mock

import numpy as np

from benchmarks.labelled import first_faces, gallery_of, reference_engine
from benchmarks.measuring import print_table
from portico.vision.embedding.describer import NeuralDescriber
from portico.vision.geometry import Similarity
from portico.vision.naming.gallery import template_of
from portico.vision.naming.samples import describe_samples
from tests.support.embedders import remembering
from tests.support.replays import Replay, named_passages

CLIPS = ("day", "dusk", "night", "side", "upper", "lower")

# What to set, under `portico.vision`, to turn a step off.
JOINT_ALIGNMENT = {
    "tracking.burst.congeal": lambda faces: dict.fromkeys(range(len(faces)), Similarity()),
    "tracking.tracklet.link_by_flow": lambda before, after: None,
}
FUSION = {"tracking.burst.Burst.fused": lambda burst: None, "tracking.tracklet.BEST": 1}
PARTIAL_TEMPLATES = {"embedding.index._VIEW_OF_PART": np.array([[1] * 4, [0] * 4, [0] * 4], np.float32)}
STEPS = {
    "Portico": {},
    "Without joint alignment": JOINT_ALIGNMENT,
    "Without fusion": FUSION,
    "Without either": JOINT_ALIGNMENT | FUSION,
    "Without partial templates": PARTIAL_TEMPLATES,
    "Without whitening": {"embedding.index._MOST_WHITENING": 0},
}


def main():
    engine = replace(reference_engine("sface"), load_describer=lambda: NeuralDescriber(remembering("sface")))
    faces = first_faces("portal/gallery", engine)
    templates = {name: template_of(engine.describer, face) for name, face in faces.items()}
    replays = {replay: replay.messages() for replay in (Replay(f"portal/{clip}") for clip in CLIPS)}
    rows = []
    for name, changes in STEPS.items():
        with ExitStack() as stack:
            for target, value in changes.items():
                stack.enter_context(mock.patch(f"portico.vision.{target}", value))
            gallery = gallery_of(templates, engine, describe_samples(engine))
            runs = [
                replay.figures(*named_passages(engine, gallery, messages))
                for replay, messages in replays.items()
            ]
        named = [run["named"] for run in runs]
        rows.append([name, *named, sum(named), sum(run["wrong"] for run in runs)])
    print_table("Walkers named, of 14", ["", *CLIPS, "In all", "Wrong"], rows)


if __name__ == "__main__":
    main()
