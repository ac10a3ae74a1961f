"""Where, when and how finely to look for new faces. Known ones are followed without a search."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from portico.vision.face import Location
from portico.vision.finding.edges import propose_cut_faces
from portico.vision.finding.finder import Finder
from portico.vision.geometry import Box, merge_overlapping
from portico.vision.sift import Features
from portico.vision.tracking.watch import Watch
from portico.vision.view import View

_PAUSE = 0.3  # seconds between searches, to the nearest frame
_PAUSE_WHILE_FOLLOWING = 0.45  # the same while every known face is in view
_FAR_PAUSE = 1.0  # seconds between searches for the smallest faces of a large scene, which are far and slow
_MOST_FACES = 700  # the area of any other search, in squares of its narrowest face: 1024×768 at 34 pixels
_MAX_PROPOSALS = 160


@dataclass
class FaceSearch:
    last_at: float = -math.inf
    last_far_at: float = -math.inf
    put_off: tuple[Box, ...] = ()  # what changed in the last frame, if that was not searched in full
    edge_features: list[Features] = field(default_factory=list)

    def propose(
        self, finder: Finder, view: View, watch: Watch, known: Sequence[Location], lost: Sequence[Box]
    ) -> list[Location]:
        """Rough places of faces where the picture changed; in a still one, where any may be overlooked."""
        pause = _PAUSE_WHILE_FOLLOWING if known and not lost else _PAUSE
        if not watch.every_frame and view.at + view.interval / 2 - self.last_at < pause:
            self.put_off = view.changed
            return []
        changed, self.put_off = view.changed or (*self.put_off, *lost), ()
        if not changed:
            return []
        self.last_at, narrowest = view.at, watch.narrowest
        regions = merge_overlapping([box.grown(narrowest) for box in changed])
        if watch.every_frame or view.at - self.last_far_at >= _FAR_PAUSE:
            self.last_far_at = view.at
        elif (
            affordable := math.sqrt(sum(box.shared_area(view.box) for box in regions) / _MOST_FACES)
        ) > narrowest:
            narrowest, self.put_off = affordable, tuple(changed)
        proposals = [face for region in regions for face in finder.propose(view, region, narrowest)]
        if not finder.finds_cut_faces:
            proposals += propose_cut_faces(view, changed, known, self.edge_features)
        return [guess for guess in proposals if not any(face.holds(guess) for face in known)][:_MAX_PROPOSALS]
