"""What the benchmarks of the whole pipeline share: a temporary site, and looping footage."""

import os
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import av

from tests.support.needs import reference
from tests.support.workers import Workers


@contextmanager
def site(gallery):
    """Gives a new home, with that folder of the reference data enrolled, and a starter of commands."""
    with tempfile.TemporaryDirectory() as name, Workers(Path(name)) as start:
        os.environ.setdefault("PORTICO_MODELS", str(reference("models/sface")))
        os.environ |= {"PORTICO_HOME": name, "PORTICO_CONFIG": os.devnull}
        os.environ |= {"PORTICO_REDIS": "", "PORTICO_DATABASE": ""}
        start("enroll", reference(f"data/{gallery}")).wait()
        yield Path(name), start


def looped(clip, out, repeats=None):
    """Give the clip's packets over and over, with rising times, ready for the container `out`."""
    with av.open(str(clip)) as source:
        stream = out.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux(video=0) if packet.size]
        length = packets[-1].dts + packets[-1].duration
        for repeat in count() if repeats is None else range(repeats):
            for packet in packets:
                copy = av.Packet(bytes(packet))
                copy.stream, copy.time_base, copy.is_keyframe = stream, packet.time_base, packet.is_keyframe
                copy.pts, copy.dts = packet.pts + repeat * length, packet.dts + repeat * length
                yield copy
