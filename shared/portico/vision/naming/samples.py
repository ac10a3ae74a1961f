"""The sample people, described: known strangers, from whom the scale of scores is learned."""

from dataclasses import dataclass

import numpy as np

from portico import samples
from portico.vision.describer import Arrays, Describer, Strangers
from portico.vision.engine import Engine
from portico.vision.geometry import Floats
from portico.vision.naming.scale import Calibration, Scale
from portico.vision.parts import PARTS, cut_to

_SHOTS = [0, 3, 6]  # one to enrol, and the others to walk in; neighbouring photos are often near copies


@dataclass(frozen=True, slots=True)
class Samples:
    strangers: Strangers
    calibration: Calibration


def describe_samples(engine: Engine) -> Samples:
    """Takes a few seconds, and depends on the model alone: worth keeping."""
    finder, describer = engine.finder, engine.describer
    people = [
        [finder.face(photo, finder.fill(photo)) for photo in photos] for photos in samples.photos()[:, _SHOTS]
    ]
    walkers = [face for faces in people for face in faces[1:]]
    strangers = Strangers(
        templates=[describer.template(faces[0]) for faces in people],
        descriptions={part: [describer.describe(cut_to(face, part)) for face in walkers] for part in PARTS},
    )
    scales = {
        part: Scale.of(_leave_each_out(describer, strangers, descriptions))
        for part, descriptions in strangers.descriptions.items()
    }
    return Samples(strangers, Calibration(scales))


def _leave_each_out(describer: Describer, strangers: Strangers, walks: list[Arrays]) -> Floats:
    """Each person's raw scores against the others."""
    index = describer.new_index(strangers)
    index.add(strangers.templates)
    each = len(_SHOTS) - 1
    scores = []
    for person, template in enumerate(strangers.templates):
        index.remove([0])  # the first in the queue, who rejoins it at the end
        scores += [index.scores([walk]) for walk in walks[person * each : (person + 1) * each]]
        index.add([template])
    return np.concatenate(scores)
