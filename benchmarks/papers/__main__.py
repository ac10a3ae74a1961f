"""Both papers' experiments, repeated on the reference data, beside Portico's own methods.

python -m benchmarks.papers [alignment | recognition] [--walkers 10]
"""

import argparse

import cv2
from threadpoolctl import threadpool_limits

from benchmarks.papers import alignment, recognition

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("paper", nargs="?", choices=["alignment", "recognition"], help="default: both")
parser.add_argument("--walkers", type=int, default=10, help="of each clip, for alignment")
arguments = parser.parse_args()
cv2.setNumThreads(1)
with threadpool_limits(1):
    if arguments.paper != "recognition":
        alignment.report(arguments.walkers)
    if arguments.paper != "alignment":
        recognition.report()
