"""The sample people, described: known strangers, from whom the scale of scores is learned."""

from dataclasses import dataclass

from portico import samples
from portico.vision.describer import Arrays
from portico.vision.engine import Engine
from portico.vision.face import cut_face


@dataclass(frozen=True, slots=True)
class Samples:
    templates: list[Arrays]


def describe_samples(engine: Engine) -> Samples:
    """Takes a few seconds, and depends on the model alone: worth keeping."""
    photos = samples.photos()[:, 0]
    faces = [cut_face(photo, found[0]) for photo in photos if (found := engine.finder.locate(photo))]
    return Samples([engine.describer.template(face) for face in faces])
