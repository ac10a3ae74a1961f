"""What each step adds to the naming of half faces, against the plain mean of per-frame embeddings.

python -m benchmarks.partial_naming [SET...]

Every row scores the same faces: those that alignment sends for a set's `side`, `upper` and `lower` clips.
A cell gives the walkers whose right match comes first, then those whose right match beats every wrong one.
"""

import argparse
import json
from collections import defaultdict
from dataclasses import replace
from functools import partial

import msgspec
import numpy as np

from benchmarks.labelled import first_faces, gallery_of, reference_engine
from benchmarks.measuring import scorer
from portico.alignment.stage import AlignmentStage
from portico.bus.messages import TrackClosed, TrackUpdate
from portico.capture.clips import read_clip
from portico.vision.embedding.describer import NeuralDescriber
from portico.vision.embedding.index import VIEWS
from portico.vision.face import as_grey
from portico.vision.mosaic import mosaic, weight
from portico.vision.naming.evidence import gather_evidence
from portico.vision.naming.gallery import template_of
from portico.vision.naming.samples import describe_samples
from portico.vision.parts import PARTS
from portico.vision.regions.describer import RegionDescriber
from portico.vision.sift import unit_length
from tests.support.embedders import remembering
from tests.support.needs import reference

REGIONS_WEIGHT = 0.25


def tracks_in(clip, engine):
    """Each track's closing message, and the faces of each of its updates."""
    stage, updates = AlignmentStage(engine), defaultdict(list)
    for frame in read_clip(clip, detail=True):
        for message in stage.process(frame):
            if isinstance(message, TrackUpdate):
                updates[message.track].append(message.faces)
            elif isinstance(message, TrackClosed) and updates[message.track]:
                yield message, updates[message.track]


class Steps:
    """Each method scores a track's updates against every enrolled person."""

    def __init__(self, engine, samples, enrolled):
        self.describer = describer = engine.describer
        self.embed = remembering("sface")
        templates = {name: template_of(describer, face) for name, face in enrolled.items()}
        self.gallery = gallery_of(templates, engine, samples)
        self.wholes = np.array([describer.glance(face) for face in enrolled.values()])
        self.views = np.array(
            [template.description["vectors"] for template in templates.values()], np.float32
        )
        self.regions = RegionDescriber()
        self.region_index = self.regions.new_index(samples.strangers)
        self.region_index.add([self.regions.template(face) for face in enrolled.values()])

    def plain(self, updates):
        return self.wholes @ unit_length(sum(self.embed(as_grey(face.image)) for face in sum(updates, ())))

    def filled(self, updates):
        return self.wholes @ unit_length(sum(self.describer.glance(face) for face in sum(updates, ())))

    def fused(self, updates):
        faces = map(mosaic, updates)
        return self.wholes @ unit_length(sum(weight(face) * self.describer.glance(face) for face in faces))

    def mirrored(self, updates):
        sums, _ = self._described(updates)
        return unit_length(self.views[:, 0]) @ unit_length(sums.sum(axis=0))

    def like_with_like(self, updates):
        sums, weights = self._described(updates)
        part = PARTS[weights.argmax()]
        view = VIEWS.index(part) if part in VIEWS else 0
        return unit_length(self.views[:, 0] + self.views[:, view]) @ unit_length(sums.sum(axis=0))

    def centred(self, updates):
        return self.gallery.raw_scores(self._evidence(updates))

    def standardised(self, updates):
        return _standard(self.centred(updates))

    def with_regions(self, updates):
        regions = self.region_index.scores([self.regions.describe(faces) for faces in updates])
        return _standard(self.standardised(updates) + REGIONS_WEIGHT * _standard(regions))

    def _evidence(self, updates):
        return [gather_evidence(self.describer, faces) for faces in updates]

    def _described(self, updates):
        descriptions = [piece.description for piece in self._evidence(updates)]
        return (sum(each[key] for each in descriptions) for key in ("sums", "weights"))


def _standard(scores):
    others = np.delete(scores, scores.argmax())
    return (scores - others.mean()) / others.std()


ROWS = {
    "Plain mean of embeddings": Steps.plain,
    "+ the missing part filled": Steps.filled,
    "+ a mosaic of each update": Steps.fused,
    "+ mirror images": Steps.mirrored,
    "+ the same half of the enrolled face": Steps.like_with_like,
    "+ the mean face and the cut taken out": Steps.centred,
    "+ each passage on its own scale": Steps.standardised,
    "+ SIFT's region scores (not used)": Steps.with_regions,
}


def cell(truth, tracks, names, scores_of):
    events = []
    for closed, updates in tracks:
        scores = scores_of(updates)
        best = {"person": names[scores.argmax()], "score": float(scores.max())}
        frames = msgspec.to_builtins(closed.sightings, enc_hook=float)
        passage = {"type": "passage", "id": closed.track, "person": best["person"], "frames": frames}
        events.append(json.dumps({**passage, "candidates": [best]}))
    figures = scorer()["score"](truth, events)
    return f"{figures['named']}, {figures['separable']}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["wild", "studio"])
    engine = replace(reference_engine("sface"), load_describer=lambda: NeuralDescriber(remembering("sface")))
    samples, columns = describe_samples(engine), {}
    for name in parser.parse_args().sets:
        enrolled = first_faces(f"{name}/gallery", engine)
        steps = Steps(engine, samples, enrolled)
        for part in PARTS[1:]:
            truth = reference(f"data/{name}/{part}.csv")
            tracks = list(tracks_in(truth.with_suffix(".mp4"), engine))
            cells = [cell(truth, tracks, list(enrolled), partial(step, steps)) for step in ROWS.values()]
            columns[f"{name}/{part}"] = cells
    for row in zip(["Step", *ROWS], *([name, *cells] for name, cells in columns.items()), strict=True):
        print("|", " | ".join(row), "|")


if __name__ == "__main__":
    main()
