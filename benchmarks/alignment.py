"""What each part of alignment adds, on composited clips and on real footage that is cropped.

python -m benchmarks.alignment
"""

from collections import Counter, defaultdict
from unittest import mock

import av
import numpy as np

from benchmarks.labelled import reference_engine
from benchmarks.measuring import percent, print_table, scorer
from portico.engines.yunet import YuNet
from portico.vision.face import as_grey
from portico.vision.geometry import Box
from portico.vision.tracking.tracker import Tracker, TrackerState
from portico.vision.tracking.watch import Watch
from portico.vision.view import View
from tests.support.needs import reference

YUNET = YuNet(reference("models/face_detection_yunet_2023mar.onnx"))
CUTS = ("passing", "side", "upper", "lower")
# Left, top, right and bottom of what is kept of the 800×600 doorway; each edge runs through near faces.
CROPS = [(0, 0, 480, 600), (470, 0, 800, 600), (0, 0, 700, 600), (0, 0, 800, 260), (0, 250, 800, 600)]
NEAR = 50  # pixels of face width


def by_yunet(frames, _):
    return {index: [face.landmarks[:2] for face in YUNET.detect(frame)] for index, frame in enumerate(frames)}


def by_portico(frames, engine):
    tracker = Tracker(engine, TrackerState(watch=Watch(every_frame=True, detail=True)))
    reports = [
        r
        for index, frame in enumerate(frames)
        for r in tracker.update(View.of(frame, index, index / 15, 1 / 15))
    ]
    eyes = defaultdict(list)
    for report in reports + tracker.finish():
        for seen in report.track.observations if report.closed else ():
            eyes[seen.index] += [seen.location.landmarks[:2]] if seen.aligned else []
    return eyes


def by_frames_alone(frames, engine):
    with mock.patch("portico.vision.tracking.tracklet.link_by_flow", return_value=None):
        return by_portico(frames, engine)


def tally(found, truth, size):
    """`truth` is pairs of a frame's index and a face's eyes."""
    counts = Counter(frames=len(truth))
    for index, true in truth:
        near = [
            eyes for eyes in found.get(index, []) if abs(eyes.mean() - true.mean()) < 1.2 * abs(np.diff(true))
        ]
        row = {"eyes": true.view(float).reshape(2, 2)}
        errors = [scorer()["misalignment"](eyes.view(float).reshape(2, 2), row, size) for eyes in near]
        counts.update(aligned=bool(errors), correct=min(errors, default=1) <= scorer()["TOLERANCE"])
    return counts


def decoded(clip):
    with av.open(str(reference(f"data/{clip}.mp4"))) as video:
        return [frame.to_ndarray(format="bgr24") for frame in video.decode(video=0)]


def composited(cut):
    for people in ("studio", "office", "talking"):
        rows = scorer()["read_truth"](reference(f"data/{people}/{cut}.csv"))
        truth = [(int(row["frame"]), np.array(row["eyes"]) @ [1, 1j]) for row in rows]
        yield [as_grey(frame) for frame in decoded(f"{people}/{cut}")], truth


def cropped_doorway():
    """The truth is model-labelled: YuNet's eyes on the uncut frame, for near faces that a crop cuts."""
    frames = decoded("doorway/crowd")
    labelled = scorer()["read_truth"](reference("data/doorway/crowd.csv"))
    detected = [YUNET.detect(frame) for frame in frames]
    faces = [
        (int(row["frame"]), face)
        for row in labelled
        for face in detected[int(row["frame"])]
        if row["box"][2] >= NEAR and abs(face.centre - Box(*row["box"]).centre) < face.unit
    ]
    for left, top, right, bottom in CROPS:
        kept = Box(left, top, right - left, bottom - top)
        truth = [
            (index, face.landmarks[:2] - complex(left, top))
            for index, face in faces
            if 0.4 < kept.shared_area(face.box) / face.box.area < 0.8
        ]
        yield [np.ascontiguousarray(frame[top:bottom, left:right]) for frame in frames], truth


def main():
    neural, sift = reference_engine("sface"), reference_engine("sift")
    methods = {
        "YuNet's landmarks": (by_yunet, None),
        "Landmark network, each frame alone": (by_frames_alone, neural),
        "... aligned jointly (`neural`)": (by_portico, neural),
        "... aligned jointly (`sift`)": (by_portico, sift),
    }
    sets = {cut: composited(cut) for cut in CUTS} | {"cropped doorway": cropped_doorway()}
    counts = defaultdict(Counter)
    for name, clips in sets.items():
        for frames, truth in clips:
            for method, (align, engine) in methods.items():
                counts[method, name] += tally(align(frames, engine), truth, frames[0].shape[1::-1])
    headings = [f"{name} ({counts[next(iter(methods)), name]['frames']})" for name in sets]
    for title, among in (
        ("Correct, of all frames", "frames"),
        ("Correct, of those called aligned", "aligned"),
    ):
        rows = [
            [m, *(percent(counts[m, name]["correct"], counts[m, name][among]) for name in sets)]
            for m in methods
        ]
        print_table(title, ["", *headings], rows)


if __name__ == "__main__":
    main()
