"""The reference sets' photos as faces, and galleries of them."""

from portico.engines import load_engine
from portico.enrolment.folders import people_in
from portico.settings import Settings, load_settings
from portico.vision.naming.gallery import Enrolled, Gallery
from tests.support.needs import reference
from tests.support.reference_faces import located

RATE = Settings.model_fields["false_name_rate"].default


def reference_engine(name):
    return load_engine(load_settings(engine=name, models=reference("models")))


def first_faces(folder, engine, most=None):
    """The main face of each person's first photo, as enrolment cuts it."""
    names = {files[0]: name for name, files in list(people_in(reference(f"data/{folder}")).items())[:most]}
    finder = engine.finder
    return {names[file]: finder.face(photo, location) for file, photo, location in located(names, finder)}


def gallery_of(templates, describer, samples):
    gallery = Gallery(describer, samples, RATE)
    gallery.put({name: Enrolled([template]) for name, template in templates.items()})
    return gallery
