"""`portico train`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from portico import samples
from portico.cli import output
from portico.cli.extras import require_extra
from portico.cli.train_landmarks import train_landmarks
from portico.enrolment.folders import people_in
from portico.enrolment.photos import decode_photo, read_photo
from portico.enrolment.portrait import main_face, make_portrait
from portico.errors import InputError, SettingsError
from portico.vision.face import Location, Picture, as_grey, cut_face
from portico.vision.finding.finder import Finder
from portico.vision.finding.landmarks import LandmarkNetwork
from portico.vision.fitted import Fitted

Person = list[tuple[Picture, Location]]

_ENOUGH_REPEATS = 180  # photos beyond each person's first; as many as half of the samples have


def train(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FOLDER]...", help="Whole faces, laid out as for `enroll`."),
    ] = None,
    into: Annotated[Path | None, typer.Option("--output", help="Write the models into this folder.")] = None,
    install: Annotated[bool, typer.Option("--install", help="Replace the models that Portico uses.")] = False,
    landmarks: Annotated[
        bool, typer.Option("--landmarks", help="Train the landmark network instead. Needs PyTorch.")
    ] = False,
    steps: Annotated[int, typer.Option(min=20, help="Training steps of the landmark network.")] = 6000,
) -> None:
    """Learn the anchors and regions, or the landmark network, from whole faces and the sample people."""
    if install == bool(into):
        raise SettingsError("give either --output FOLDER or --install")
    require_extra("train" if landmarks else "train-sift")
    if into:
        into.mkdir(parents=True, exist_ok=True)
    if landmarks:
        _write(train_landmarks(folders or [], steps), LandmarkNetwork.FILE, into)
    else:
        for model in _sift_models(folders or []):
            _write(model.save, model.FILE, into)


def _sift_models(folders: list[Path]) -> tuple[Fitted, Fitted]:
    from portico.training.anchors import learn_face_model
    from portico.training.regions import learn_region_model

    finder = Finder.sift()
    listed = [photos for folder in folders for photos in people_in(folder).values()]
    people = [
        person for photos in output.progress(listed, "Finding faces") if (person := _found(photos, finder))
    ]
    if folders and not people:
        raise InputError(f"no face was found in {folders[0]}")
    sample_people = [[(photo, finder.fill(photo)) for photo in photos] for photos in samples.photos()]
    learning, weighing = (
        [[cut_face(*face) for face in person] for person in part] for part in _split(people, sample_people)
    )
    output.say("Learning the anchors and the regions")
    return (
        learn_face_model(face for person in people + sample_people for face in person),
        learn_region_model(learning, weighing),
    )


def _write(save: Callable[[Path], None], installed: Path, into: Path | None) -> None:
    save(file := into / installed.name if into else installed)
    output.emit({"file": str(file), "bytes": file.stat().st_size}, f"Wrote {file}")


def _found(files: list[Path], finder: Finder) -> Person:
    """Only the head is kept, so that large photos do not fill the memory."""
    person = []
    for file in files:
        try:
            photo = read_photo(file)
            portrait, landmarks = make_portrait(photo, main_face(photo, finder))
        except InputError as error:
            output.say(f"Left out: {file} {error}")
        else:
            person.append((as_grey(decode_photo(portrait)), Location(landmarks)))
    return person


def _split(people: list[Person], sample_people: list[Person]) -> tuple[list[Person], list[Person]]:
    """Whom the regions are learned from, and the other people on whom they are weighed.

    The samples also set the scale of strangers' scores, so they are best kept out of the learning.
    """
    if sum(len(person) - 1 for person in people) >= _ENOUGH_REPEATS:
        return people, sample_people
    output.say("Few people have several photos, so half of the sample people join them")
    return people + sample_people[::2], sample_people[1::2]
