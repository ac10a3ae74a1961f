"""The sample people, described: known strangers, from whom the scale of scores is learned."""

from dataclasses import dataclass

import numpy as np

from portico import samples
from portico.vision.describer import Arrays, Describer, Strangers
from portico.vision.engine import Engine
from portico.vision.geometry import Floats
from portico.vision.naming.calibration import Calibration, Scale
from portico.vision.parts import PARTS, Part, cut_to

_SHOTS = [0, 3, 6]  # one to enrol, and the others to walk in; neighbouring photos are often near copies


@dataclass(frozen=True, slots=True)
class Samples:
    strangers: Strangers
    calibration: Calibration
    own_scores: dict[Part, float]  # what nine in ten of them score, at least, under their own name


def describe_samples(engine: Engine) -> Samples:
    """Takes a few seconds, and depends on the model alone: worth keeping."""
    finder, describer = engine.finder, engine.describer
    people = [
        [finder.face(photo, finder.fill(photo)) for photo in photos] for photos in samples.photos()[:, _SHOTS]
    ]
    walkers = [face for faces in people for face in faces[1:]]
    strangers = Strangers(
        templates=[describer.template(faces[0]) for faces in people],
        descriptions={part: [describer.describe([cut_to(face, part)]) for face in walkers] for part in PARTS},
    )
    scales, own_scores = {}, {}
    for part, descriptions in strangers.descriptions.items():
        others, own = _leave_each_out(describer, strangers, descriptions)
        scales[part] = Scale.of(others)
        own_scores[part] = scales[part].standardised(float(np.quantile(own, 0.1)))
    return Samples(strangers, Calibration(scales), own_scores)


def _leave_each_out(describer: Describer, strangers: Strangers, walks: list[Arrays]) -> tuple[Floats, Floats]:
    """Raw scores against the others while left out, and against themselves once back."""
    index = describer.new_index(strangers)
    index.add(strangers.templates)
    each = len(_SHOTS) - 1
    others, own = [], []
    for person, template in enumerate(strangers.templates):
        theirs = walks[person * each : (person + 1) * each]
        index.remove([0])  # the first in the queue, who rejoins it at the end
        others += [index.scores([walk]) for walk in theirs]
        index.add([template])
        own += [index.scores([walk])[-1] for walk in theirs]
    return np.concatenate(others), np.array(own)
