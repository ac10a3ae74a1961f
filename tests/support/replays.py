"""A reference clip through capture and alignment in one process: mirrored, cut short or thinned out."""

import json
from dataclasses import dataclass
from itertools import islice

import av
import numpy as np

from benchmarks.measuring import scorer
from portico.alignment.stage import AlignmentStage
from portico.bus.messages import TrackClosed, TrackMessage
from portico.capture.raw import RawFrame
from portico.capture.stage import CaptureStage, watch_of
from portico.recognition.stage import Findings, RecognitionStage
from portico.settings.cameras import Camera
from portico.vision.naming.baselines import taught
from tests.support.needs import reference
from tests.support.videos import video_frame


def captured(pictures, rate):
    """What capture sends of (index, picture) pairs."""
    stage = CaptureStage("door", Camera(), watch_of(Camera(), detail=True), "file")
    for index, picture in pictures:
        raw = RawFrame(index, 1 + index / rate, 0, lambda picture=picture: video_frame(picture))
        yield from filter(None, [stage.process(raw)])
    yield stage.end(0)


def closings(engine, messages):
    stage = AlignmentStage(engine)
    return [out for message in messages for out in stage.process(message) if isinstance(out, TrackClosed)]


def named_passages(engine, gallery, messages):
    """The closed tracks, and by its id each one's early and final name."""
    alignment, recognition = AlignmentStage(engine), RecognitionStage(gallery, portraits=False)
    findings, baselines, tracks, names = {}, {}, [], {}
    for update in (out for message in messages for out in alignment.process(message)):
        if isinstance(update, TrackMessage):
            outcome = recognition.process(findings.get(update.track, Findings(baselines=baselines)), update)
            findings[update.track] = outcome.findings
        if isinstance(update, TrackClosed):
            baselines = baselines | taught(baselines, outcome.lesson)
            tracks.append(update)
            names[update.track] = outcome.findings.identified, outcome.decision.person_id
    return tracks, names


@dataclass(frozen=True)
class Replay:
    clip: str
    mirrored: bool = False
    start: int = 0
    step: int = 1
    stop: int | None = None

    def _open(self):
        return av.open(str(reference(f"data/{self.clip}.mp4")))

    def messages(self, change=lambda index, luma: luma):
        """Only luma is replayed, since tracking uses no colour."""
        with self._open() as video:
            frames = islice(enumerate(video.decode(video=0)), self.start, self.stop, self.step)
            lumas = ((index, frame.to_ndarray(format="gray")) for index, frame in frames)
            pictures = (
                (index, change(index, luma[:, ::-1] if self.mirrored else luma)) for index, luma in lumas
            )
            return list(captured(pictures, float(video.streams.video[0].average_rate)))

    def figures(self, tracks, names=None, shift=(0, 0)):
        """The reference scorer's. `shift` is how far `change` moved the picture."""
        with self._open() as video:
            width = video.streams.video[0].codec_context.width

        def as_in_the_clip(sighting):
            x, y, *size = np.subtract(sighting.box, (*shift, 0, 0)).tolist()
            return {"frame": sighting.frame, "box": [width - x - size[0] if self.mirrored else x, y, *size]}

        events = []
        for track in tracks:
            early, final = names[track.track] if names else (None, None)
            frames = [*map(as_in_the_clip, track.sightings)]
            events += [{"type": "identified", "id": track.track, "person": early}] if early else []
            events.append({"type": "passage", "id": track.track, "person": final, "frames": frames})
        return scorer()["score"](reference(f"data/{self.clip}.csv"), map(json.dumps, events))
