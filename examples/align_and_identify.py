"""Align a walk that never shows the whole face, and name the walker. It needs no server and no download."""

from portico import samples
from portico.api import Portico
from portico.samples.clips import FPS, Walk, frames

portico = Portico(engine="sift")
for name, person in {"Ada": 4, "Bo": 5, "Cy": 6}.items():
    portico.enrol(name, samples.photos()[person, 0])  # an array, or a file's path

print("The photo shows", portico.identify(samples.photos()[4, 2]).person_id)

for track in portico.align(frames([Walk(person=5, cut="side")]), fps=FPS):
    aligned = [frame for frame in track.frames if frame.aligned]
    print(
        f"{len(aligned)} of {len(track.frames)} frames aligned; eyes at",
        aligned[0].location.landmarks[:2].round(),
    )
    print("The walker is", portico.identify(track).person_id)
