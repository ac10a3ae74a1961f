"""Start-up times, enrolment speed, and how long a worker takes to load a large gallery.

    python -m benchmarks.commands [FOLDER]

FOLDER is enrolled; by default it holds the 400 sample photos. The engine comes from the usual settings.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path
from statistics import median

import numpy as np
from sqlalchemy import bindparam

from benchmarks.history import KEY, fill
from portico import samples
from portico.engines import load_engine
from portico.enrolment.applicants import Applicant, Offer
from portico.enrolment.enroller import Enroller
from portico.enrolment.gallery import LiveGallery
from portico.enrolment.photos import find_photos
from portico.settings import load_settings
from portico.store import open_store, tables
from portico.store.keys import encrypt
from tests.support.photos import saved, scene

LARGE_GALLERY = 100_000


def timed(action, repeats=1):
    """The medians of wall and CPU seconds, children included."""

    def clocks():
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return np.array([time.perf_counter(), time.process_time() + children.ru_utime + children.ru_stime])

    spans = []
    for _ in range(repeats):
        start = clocks()
        action()
        spans.append(clocks() - start)
    return tuple(map(median, zip(*spans, strict=True)))


def report(what, seconds, photos=0):
    rate = f"  {photos / seconds[0]:.0f} photos a second" if photos else ""
    print(f"{what:<48}{seconds[0]:7.3f} s wall{seconds[1]:8.3f} s CPU{rate}", flush=True)


def command(*words):
    return lambda: subprocess.run(
        [sys.executable, "-m", "portico.cli", *map(str, words)], capture_output=True
    )


def commands(folder, scratch):
    command("identify", samples.write_photos(scratch / "one", [0]))()  # fills the cache, and makes the tables
    report("portico --help", timed(command("--help"), 5))
    report("portico people, nobody enrolled", timed(command("people"), 5))
    photos = len(find_photos(folder))
    report(f"portico enroll, {photos} photos", timed(command("enroll", folder)), photos)
    report("portico enroll, the same again", timed(command("enroll", folder)), photos)
    report("portico identify, the same photos", timed(command("identify", folder)), photos)
    report("portico people, after that", timed(command("people"), 5))


def large_photos(enroller):
    for size, kind in (((4032, 3024), "JPEG"), ((8064, 6048), "JPEG"), ((4032, 3024), "HEIF")):
        smooth = np.array(scene((0, 0.5, 0.5, 0.5), size=size))
        # The grain is what takes time to decode.
        grain = np.random.default_rng(0).integers(0, 8, (*smooth.shape[:2], 1), np.uint8)
        options = (
            {"quality": 92} if kind == "JPEG" else {"quality": 70, "enc_params": {"preset": "ultrafast"}}
        )
        data = saved(np.minimum(smooth, 247) + grain, kind, **options)
        applicant = Applicant("Large", [Offer("", data)])
        assert enroller.enrol(applicant).outcome == "created"
        what = f"one more photo, {size[0] * size[1] // 10**6} megapixels, {kind}, {len(data) / 1e6:.1f} MB"
        report(what, timed(lambda applicant=applicant: enroller.enrol(applicant), 3))


def large_gallery(small, settings):
    """Its templates repeat those of the small one, which costs as much to load as different ones."""
    known = cycle([encrypt(KEY, stored.data) for stored in small.store.gallery.templates(small.model_hash)])
    with open_store(settings) as store:
        rows = [{"who": who, "data": next(known)} for who in fill(store, passages=1, people=LARGE_GALLERY)]
        theirs = tables.templates.update().where(tables.templates.c.photo_id == bindparam("who"))
        with store.database.writing() as connection:
            connection.execute(theirs.values(model_hash=small.model_hash), rows)
        live = LiveGallery(store, small.engine, settings)
        report(f"loading {LARGE_GALLERY:,} people", timed(live.refresh))
        store.people.update(rows[0]["who"], name="Changed", by="benchmark")
        report("reloading after one of them changed", timed(live.refresh))
        report("finding that nobody changed", timed(live.refresh, 20))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    folder = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ |= {"PORTICO_HOME": name, "PORTICO_DATABASE": "", "PORTICO_CONFIG": os.devnull}
        commands(folder or samples.write_photos(scratch / "all", range(samples.PEOPLE), range(10)), scratch)
        settings = load_settings()
        with open_store(settings) as store:
            live = LiveGallery(store, load_engine(settings), settings)
            large_photos(Enroller(live, "benchmark"))
            if settings.engine == "neural":  # the sift engine is not meant for so many
                large_gallery(live, load_settings(home=scratch / "large"))


if __name__ == "__main__":
    main()
