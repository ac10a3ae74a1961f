"""Naming on real footage in which a face is never whole, beside the frame-by-frame baseline.

python -m benchmarks.cut_doorway

A crop follows each walker of the doorway clip, so that its edge always runs through their face.
"""

import csv
import subprocess
import sys
from itertools import groupby

import av
import cv2
import numpy as np
from scipy.ndimage import uniform_filter1d

from benchmarks.alignment import decoded
from benchmarks.measuring import print_table, scorer
from benchmarks.site import site
from tests.support.needs import reference

SIDE, FPS = 288, 30
# The point of a face's box, and the point of the crop that is laid on it, as shares of each.
CUTS = {"side": ((0.56, 0.5), (1, 0.5)), "upper": ((0.5, 0.62), (0.5, 1)), "lower": ((0.5, 0.47), (0.5, 0))}
FIGURES = ("walkers", "once", "enrolled", "named", "wrong")


def cropped(frames, cut):
    """Yields each picture with its row of truth, or None for the pause between walkers."""
    in_face, in_crop = np.array(CUTS[cut])
    rows = sorted(scorer()["read_truth"](reference("data/doorway/crowd.csv")), key=lambda row: row["walker"])
    for _, walk in groupby((row for row in rows if row["box"][2] >= 40), lambda row: row["walker"]):
        walk = list(walk)
        yield from [(np.full((SIDE, SIDE, 3), 60, np.uint8), None)] * 3 * FPS
        boxes = uniform_filter1d([row["box"] for row in walk], 3, axis=0)
        for row, (left, top) in zip(
            walk, boxes[:, :2] + in_face * boxes[:, 2:] - in_crop * SIDE, strict=True
        ):
            shift = np.array([[1, 0, -round(left)], [0, 1, -round(top)]], float)
            picture = cv2.warpAffine(frames[int(row["frame"])], shift, (SIDE, SIDE))
            yield picture, {**row, "x": row["box"][0] - left, "y": row["box"][1] - top}


def write(clip, pictures):
    with av.open(str(clip), "w") as video, clip.with_suffix(".csv").open("w", newline="") as file:
        stream = video.add_stream("h264", FPS, {"crf": "16", "preset": "veryfast"}, width=SIDE, height=SIDE)
        truth = csv.DictWriter(file, ["frame", "walker", "person", *"xywh", "eye0_x"], extrasaction="ignore")
        truth.writeheader()
        for index, (picture, row) in enumerate(pictures):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
            if row:
                truth.writerow({**row, "frame": index})
        video.mux(stream.encode())


def main():
    frames, rows = decoded("doorway/crowd"), []
    with site("doorway/gallery") as (home, _):
        for cut in CUTS:
            write(clip := home / f"{cut}.mp4", cropped(frames, cut))
            commands = {
                "baseline": [
                    reference("bench/baselines.py"),
                    "every",
                    clip,
                    reference("data/doorway/gallery"),
                ],
                "Portico": ["-m", "portico.cli", "run", clip, "--detail"],
            }
            for name, command in commands.items():
                done = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True)
                figures = scorer()["score"](clip.with_suffix(".csv"), done.stdout.splitlines())
                rows.append([cut, name, *(figures[figure] for figure in FIGURES)])
    print_table("The doorway's walkers, always cut", ["Seen", "By", *FIGURES], rows)


if __name__ == "__main__":
    main()
