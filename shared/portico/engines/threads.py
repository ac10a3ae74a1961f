"""One job on many photos, on several cores. ONNX Runtime, OpenCV and Pillow all release the GIL."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

from portico.vision.engine import Engine

T = TypeVar("T")
R = TypeVar("R")

_THREADS = min(os.cpu_count() or 1, 4)  # each holds the models and one decoded photo
_WORTH_THREADS = 16  # fewer photos take less time than loading the models again
_AHEAD = 400  # enough to keep the threads busy while the caller loads a gallery


def map_on_cores(job: Callable[[Engine, T], R], items: Iterable[T], engine: Engine) -> Iterator[R]:
    """Results come in order. Each thread gets its own copy of the engine, which is not thread-safe."""
    items = list(items)
    if len(items) < _WORTH_THREADS:
        yield from (job(engine, item) for item in items)
        return
    own = threading.local()
    pool = ThreadPoolExecutor(_THREADS, initializer=lambda: setattr(own, "engine", replace(engine)))
    waiting: deque[Future[R]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(lambda item: job(own.engine, item), item))
            if len(waiting) > _AHEAD:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
