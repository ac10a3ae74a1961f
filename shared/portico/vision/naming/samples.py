"""The sample people, described: known strangers, from whom the scale of scores is learned."""

from dataclasses import dataclass

import numpy as np

from portico import samples
from portico.vision.describer import Strangers
from portico.vision.engine import Engine
from portico.vision.face import Face, Picture, cut_face
from portico.vision.naming.calibration import Calibration, Scale
from portico.vision.parts import PARTS, cut_to

_SHOTS = 3  # of each person: one to enrol, and the others to walk in


@dataclass(frozen=True, slots=True)
class Samples:
    strangers: Strangers
    calibration: Calibration


def describe_samples(engine: Engine) -> Samples:
    """Takes a few seconds, and depends on the model alone: worth keeping."""
    describer = engine.describer
    people = [faces for photos in samples.photos() if (faces := _faces(engine, list(photos)))]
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


def _faces(engine: Engine, photos: list[Picture]) -> list[Face]:
    faces = []
    for photo in photos[::3] + photos[1::3]:  # neighbouring photos are often near copies
        if found := engine.finder.locate(photo):
            faces.append(cut_face(photo, max(found, key=lambda location: location.box.area)))
        if len(faces) == _SHOTS:
            break
    return faces
