"""The reference sets' photos as faces, and galleries of them."""

from portico.engines import load_engine
from portico.enrolment.folders import people_in
from portico.settings import Settings, load_settings
from portico.vision.naming.gallery import Enrolled, Gallery
from portico.vision.naming.impostors import shipped_model
from tests.support.needs import MODELS, reference
from tests.support.reference_faces import located

RATE = Settings.model_fields["false_name_rate"].default


def reference_engine(name):
    """`sift`, or the neural engine with the embedder `sface` or `small`."""
    if name == "sift":
        return load_engine(load_settings(engine="sift"))
    return load_engine(load_settings(engine="neural", models=reference(MODELS[name])))


def all_faces(folder, engine, people=None, photos=None):
    """The main face of each person's photos, as enrolment cuts it."""
    finder, faces = engine.finder, {}
    for name, files in list(people_in(reference(f"data/{folder}")).items())[:people]:
        if found := [finder.face(photo, location) for _, photo, location in located(files[:photos], finder)]:
            faces[name] = found
    return faces


def first_faces(folder, engine, most=None):
    return {name: faces[0] for name, faces in all_faces(folder, engine, most, photos=1).items()}


def gallery_of(templates, engine, samples):
    gallery = Gallery(engine.describer, samples, shipped_model(engine.name), RATE)
    gallery.put({name: Enrolled([template]) for name, template in templates.items()})
    return gallery
