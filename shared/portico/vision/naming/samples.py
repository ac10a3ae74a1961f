"""The sample people, described: known strangers, from whom the scale of scores is learned."""

from dataclasses import dataclass

import numpy as np

from portico import samples
from portico.vision.describer import Strangers
from portico.vision.engine import Engine
from portico.vision.naming.calibration import Calibration, Scale
from portico.vision.parts import PARTS, cut_to

_SHOTS = [0, 3, 6]  # one to enrol, and two to walk in; neighbouring photos are often near copies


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
    walkers = [(row, face) for row, faces in enumerate(people) for face in faces[1:]]
    strangers = Strangers(
        templates=[describer.template(faces[0]) for faces in people],
        descriptions={
            part: [describer.describe([cut_to(face, part)]) for _, face in walkers] for part in PARTS
        },
    )
    index = describer.new_index(strangers)
    index.add(strangers.templates)
    different = np.array([[row] for row, _ in walkers]) != np.arange(len(people))
    scales = {
        part: Scale.of(np.array([index.scores([each]) for each in descriptions])[different])
        for part, descriptions in strangers.descriptions.items()
    }
    return Samples(strangers, Calibration(scales))
