"""`portico calibrate`."""

from portico.cli import output
from portico.engines import load_engine
from portico.enrolment.gallery import LiveGallery
from portico.enrolment.judging import judge_stored
from portico.enrolment.review import Review
from portico.errors import InputError
from portico.packing import pack
from portico.settings import load_settings
from portico.store import Store, open_store

_FEWEST = 3  # so that whoever is left out still has a gallery to be compared with
_MOST = 2000  # four million pairs fix the scale; each one more would only take time


def calibrate() -> None:
    """Learn how strangers score at this site, by leaving each enrolled person out in turn.

    Also lists people who look alike, and weak photos. Running workers take up the result at once.
    """
    settings = load_settings()
    engine = load_engine(settings)
    with open_store(settings) as store:
        live = LiveGallery(store, engine, settings)
        gallery = live.refresh()
        if len(gallery) < _FEWEST:
            raise InputError(f"calibrating takes at least {_FEWEST} enrolled people, not {len(gallery)}")
        gallery.calibration = None  # so that a second run gives the same as the first
        person_ids = sorted(each.person_id for each in store.gallery.members() if each.person_id in gallery)
        review = Review(live)
        for person_id in output.progress(person_ids[:_MOST], "Calibrating"):
            if photos := judge_stored(
                store, store.photos.of(person_id), engine
            ):  # unless they were erased meanwhile
                review.leave_out(person_id, photos)
        store.gallery.put_calibration(engine.describer.model_hash, pack(review.calibration()))
        _show_look_alikes(review, store)
        _show_weak_photos(review, store)
    output.emit(
        {"type": "calibration", "people": review.people, "enrolled": len(gallery)},
        f"Calibrated on {review.people} of {len(gallery)} enrolled people.",
    )


def _show_look_alikes(review: Review, store: Store) -> None:
    records = [
        {
            "type": "look_alikes",
            "people": [store.people.get(person_id).name for person_id in pair.person_ids],
            "person_ids": pair.person_ids,
            "score": pair.score,
            "threshold": pair.threshold,
        }
        for pair in sorted(review.look_alikes.values(), key=lambda pair: -pair.score)
    ]
    output.show(records, ["people", "score", "threshold"], title="Look-alikes", empty="No look-alikes.")


def _show_weak_photos(review: Review, store: Store) -> None:
    records = []
    for photo_id, reason in review.weak_photos.items():
        person = store.people.get(store.photos.get(photo_id).person_id)
        whose = {"person": person.name, "person_id": person.id}
        records.append({"type": "weak_photo", **whose, "photo_id": photo_id, "reason": reason})
    output.show(records, ["person", "reason", "photo_id"], title="Weak photos", empty="No weak photos.")
