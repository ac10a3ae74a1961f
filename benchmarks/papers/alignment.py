"""The alignment paper's two tables, the effect of its shape constraint, and Portico's aligners."""

import time
from collections import Counter, defaultdict

from benchmarks.measuring import percent, print_table, scorer
from benchmarks.papers.published_alignment import (
    PUBLISHED,
    align_frame,
    align_sequence,
    candidate_matches,
    displacement,
    keep_exemplars,
    shape_constraint,
)
from benchmarks.papers.published_sift import published_features
from portico.training.anchors import cluster_keypoints, learn_subspaces
from portico.vision.anchors.features import find_features
from portico.vision.anchors.joint import align_jointly
from portico.vision.anchors.matching import solve
from portico.vision.anchors.model import TOLERANCE, FaceModel
from portico.vision.anchors.voting import match_anchors, propose
from portico.vision.face import LANDMARKS, as_grey, shrink
from tests.support.reference_faces import faces_in, walks_in

CLIPS = [
    f"{people}/{cut}" for people in ("studio", "office") for cut in ("passing", "side", "upper", "lower")
]
RESOLUTIONS = (320, 160)  # the clips' own and half of it, as the paper's 512 and 256
FACE_WIDTH = 130  # about the middle of the clips' range
HEADINGS = [
    "Detected",
    "Correct by equation 3",
    "Incorrect by equation 3",
    "Correct by the truth",
    "Of all frames",
]


class Tally:
    def __init__(self):
        self._counts = defaultdict(Counter)

    def add(self, method, walk, transforms, matches):
        """`transforms` lead from each frame to the face. Equation 3 needs a frame's own matches."""
        counts = self._counts[method]
        for frame, eyes, transform, own in zip(walk.frames, walk.eyes, transforms, matches, strict=True):
            counts["frames"] += 1
            if transform:
                counts["detected"] += 1
                counts["true"] += self._is_true(transform.inverse()(LANDMARKS[:2]), eyes, frame.shape[::-1])
                counts["judged"] += len(own) > 0
                counts["fitting"] += len(own) > 0 and displacement(own, transform) <= TOLERANCE

    def _is_true(self, found, eyes, size):
        found, eyes = (points.view(float).reshape(2, 2) for points in (found, eyes))
        return scorer()["misalignment"](found, {"eyes": eyes}, size) <= scorer()["TOLERANCE"]

    def print(self, title, headings, methods):
        print_table(
            title, headings + HEADINGS, [[*label, *self._row(method)] for method, label in methods.items()]
        )

    def _row(self, method):
        counts = self._counts[method]
        return (
            percent(counts["detected"], counts["frames"]),
            percent(counts["fitting"], counts["judged"]),
            counts["judged"] - counts["fitting"],
            percent(counts["true"], counts["detected"]),
            percent(counts["true"], counts["frames"]),
        )


def learn_as_published():
    """From about as many faces as the paper's 249."""
    faces = faces_in("training/office", every=2) + faces_in("training/wild", every=13)
    features = [published_features(as_grey(face.image)) for _, face in faces]
    clusters = cluster_keypoints(features, PUBLISHED)
    return {
        "NN": keep_exemplars(clusters),
        "PCA": learn_subspaces(clusters, PUBLISHED.dimensions),
    }


def features_at(frame, resolution):
    small, to_small = shrink(frame, resolution / len(frame))
    return published_features(small).moved(to_small.inverse())


def align_as_published(tally, walk, criteria, resolution):
    frames = [features_at(frame, resolution) for frame in walk.frames]
    for name, criterion in criteria.items():
        candidates = [candidate_matches(features, criterion) for features in frames]
        valid = [shape_constraint(matches) for matches in candidates]
        tally.add((name, resolution, "unshaped"), walk, map(solve, candidates), candidates)
        tally.add((name, resolution, "alone"), walk, map(align_frame, candidates), valid)
        tally.add((name, resolution, "temporal"), walk, align_sequence(frames, candidates), valid)


def align_by_votes(tally, walk):
    """Returns the CPU time of the features and the joint alignment."""
    model, started = FaceModel.shipped(), time.process_time()
    frames = [find_features(frame, face_width=FACE_WIDTH) for frame in walk.frames]
    jointly = align_jointly(frames, model)
    seconds = time.process_time() - started
    alone = [next(iter(propose(features, model)), None) for features in frames]
    matches = [match_anchors(features, model) for features in frames]
    for method, locations in {"votes": alone, "joint votes": jointly}.items():
        tally.add(
            method, walk, [location and location.face_to_frame.inverse() for location in locations], matches
        )
    return seconds


def report(walkers):
    criteria, tally, seconds, frames = learn_as_published(), Tally(), 0, 0
    for walk in (walk for clip in CLIPS for walk in walks_in(clip, walkers)):
        for resolution in RESOLUTIONS:
            align_as_published(tally, walk, criteria, resolution)
        seconds += align_by_votes(tally, walk)
        frames += len(walk.frames)
    print(f"Alignment of {frames} frames")
    tally.print(
        "Table 1: frame by frame",
        ["Criterion", "Resolution"],
        {(name, size, "alone"): (name, f"{size}×{size}") for name in criteria for size in RESOLUTIONS},
    )
    for title, without, with_it in [("Temporal", "alone", "temporal"), ("Shape", "unshaped", "alone")]:
        ways = {without: "no", with_it: "yes"}
        methods = {
            (name, RESOLUTIONS[0], way): (name, label) for name in criteria for way, label in ways.items()
        }
        tally.print(f"{title} constraint", ["Criterion", f"{title} constraint"], methods)
    tally.print(
        "Portico's anchors",
        ["Method"],
        {"votes": ["votes, frame by frame"], "joint votes": ["votes, jointly"]},
    )
    print(f"\nFeatures and joint alignment took {1000 * seconds / frames:.1f} ms of CPU a frame")
