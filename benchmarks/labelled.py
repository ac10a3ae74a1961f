"""The reference sets' photos as faces, and galleries of them."""

from portico.engines import load_engine
from portico.enrolment.folders import people_in
from portico.enrolment.photos import read_photo
from portico.enrolment.portrait import main_face
from portico.errors import InputError
from portico.settings import Settings, load_settings
from portico.vision.naming.gallery import Enrolled, Gallery
from tests.support.needs import reference

RATE = Settings.model_fields["false_name_rate"].default


def reference_engine(name):
    return load_engine(load_settings(engine=name, models=reference("models")))


def faces_in(folder, engine, most=None):
    """The main face of each person's first photo."""
    faces = {}
    for name, files in list(people_in(reference(f"data/{folder}")).items())[:most]:
        photo = read_photo(files[0])
        try:
            faces[name] = engine.finder.face(photo, main_face(photo, engine.finder))
        except InputError:
            continue
    return faces


def gallery_of(templates, describer, samples):
    gallery = Gallery(describer, samples, RATE)
    gallery.put({name: Enrolled([template]) for name, template in templates.items()})
    return gallery
