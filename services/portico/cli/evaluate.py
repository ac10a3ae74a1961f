"""`portico evaluate`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from portico.cli import output
from portico.cli.extras import require_extra
from portico.cli.rates import Trial, rates, trade_off
from portico.cli.trials import labelled_files, trials_of
from portico.engines import load_engine
from portico.enrolment.gallery import LiveGallery
from portico.errors import InputError, NotFoundError, SettingsError
from portico.settings import load_settings
from portico.settings.cameras import Camera
from portico.store import Store, open_store
from portico.store.audit import local_user
from portico.store.baselines import BaselineKey
from portico.vision.naming.gallery import Gallery

_COLUMNS = {
    "figure": lambda rate: rate["figure"].replace("_", " "),
    "count": lambda rate: f"{rate['count']} of {rate['of']}",
    "share": lambda rate: f"{rate['count'] / rate['of']:.1%}",
    "95% interval": lambda rate: f"{rate['low']:.1%} to {rate['high']:.1%}",
}


def evaluate(
    folder: Annotated[Path, typer.Argument(help="One subfolder of photos or clips for each person.")],
    plot: Annotated[Path, typer.Option(help="Where to draw misses against false names.")] = Path(
        "evaluation.png"
    ),
    camera: Annotated[str | None, typer.Option(help="Read the clips with this camera's settings.")] = None,
) -> None:
    """Measure how many people are named, missed and wrongly named in your own photos or clips.

    A subfolder is named after an enrolled person's name, id or external id. Any other holds strangers.
    """
    require_extra("evaluate")
    settings = load_settings()
    if camera and camera not in settings.cameras:
        raise SettingsError(f"the settings have no camera named {camera}")
    if plot.suffix.lower() not in (".png", ".svg", ".pdf") or not plot.parent.is_dir():
        raise SettingsError(f"--plot takes a .png, .svg or .pdf file in a folder that exists, not {plot}")
    labels = labelled_files(folder)
    engine = load_engine(settings)
    with open_store(settings) as store:
        if not (gallery := LiveGallery(store, engine, settings).refresh()):
            raise InputError("nobody is enrolled: run portico enroll first")
        truth = {label: _person_id(label, store, gallery) for label in labels.values()}
        baselines = store.baselines.of(BaselineKey(engine.describer.model_hash, camera)) if camera else {}
        store.audit.record(local_user(), "photo.identified", detail=f"evaluation of {len(labels)} files")
    _mention_strangers([label for label, person_id in truth.items() if not person_id])

    trials, failures = [], []
    view = settings.cameras[camera] if camera else Camera()
    for file, label in output.progress(list(labels.items()), "Evaluating"):
        try:
            found = trials_of(file, truth[label], engine, gallery, view, baselines)
        except InputError as error:
            failures.append(error)
            continue
        trials += found
        if any(trial.wrong for trial in found):
            output.say(f"A wrong name was given in {file}")
    output.show(map(asdict, rates(trials)), _COLUMNS, empty="No passages were found.")
    _draw(trials, plot)
    for failure in failures:
        output.say(f"portico: {failure}")
    if failures:
        raise typer.Exit(1)


def _person_id(label: str, store: Store, gallery: Gallery) -> str | None:
    try:
        person = store.people.find(label)
    except NotFoundError:
        return None
    return person.id if person.id in gallery else None


def _mention_strangers(labels: Sequence[str]) -> None:
    """A misspelt name would otherwise pass for a stranger unnoticed."""
    if labels:
        more = f" and {len(labels) - 10} more" if len(labels) > 10 else ""
        output.say(f"Not enrolled, so counted as strangers: {', '.join(labels[:10])}{more}")


def _draw(trials: Sequence[Trial], file: Path) -> None:
    if len({trial.person_id is None for trial in trials}) < 2:
        output.say("No plot: it takes both enrolled people and strangers.")
        return
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 4.4), layout="constrained")
    axes = figure.subplots()
    false_names, misses = trade_off(trials, np.linspace(-8, 8, 1601))
    axes.plot(100 * false_names, 100 * misses, linewidth=2.5, clip_on=False, label="as the threshold moves")
    false_names, misses = trade_off(trials, np.zeros(1))
    axes.plot(100 * false_names, 100 * misses, "o", clip_on=False, label="present settings")
    axes.set_xscale("symlog", linthresh=0.1, linscale=0.5)
    axes.set_xticks([0, 0.1, 1, 10, 100], ["0", "0.1", "1", "10", "100"])
    axes.set(
        xlabel="Strangers named (%)", ylabel="Enrolled people not named (%)", xlim=(0, 100), ylim=(0, 100)
    )
    axes.spines[:].set_position(("outward", 8))
    axes.grid(alpha=0.3)
    axes.legend()
    try:
        figure.savefig(file, dpi=150)
    except OSError as error:
        raise InputError(f"{file} cannot be written: {error.strerror}") from error
    output.say(f"Misses against false names are plotted in {file}")
