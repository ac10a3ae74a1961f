"""Made-up messages, and a look at what the bus holds."""

import time
from threading import Event

import numpy as np
from prometheus_client import REGISTRY

from portico.bus import keys
from portico.bus.feed import Feed
from portico.bus.messages import End, Frame
from portico.settings.workers import Workers
from portico.vision.tracking.watch import Watch


def open_feed(bus, camera="door", *, paced=True, source="live", stop=None, watch=None, **workers):
    options = {"watch": watch or Watch(), "workers": Workers(**workers), "stop": stop or Event()}
    return Feed(bus, camera, source=source, paced=paced, **options)


def frame(index, camera="door", side=16, source="live"):
    luma = np.full((side, side), index % 256, np.uint8)
    header = {"camera": camera, "opening": "once", "at": index / 10, "source": source, "sent_at": time.time()}
    return Frame(**header, index=index, luma=luma, chroma=None)


def end(camera="door", source="live"):
    return End(camera=camera, opening="once", at=1e6, source=source)


def dead_letters(bus):
    return [fields[b"reason"].decode() for _, fields in bus.xrange(keys.DEAD_LETTERS)]


def rise_of(name, **labels):
    """A function that tells how far one of this process's counters has risen since now."""

    def value():
        return REGISTRY.get_sample_value(name, labels) or 0

    start = value()
    return lambda: value() - start
