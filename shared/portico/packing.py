"""Typed msgpack, arrays included: the one encoding of messages, checkpoints and templates."""

from collections.abc import Hashable
from functools import cache
from typing import Any, TypeVar, cast

import msgspec
import numpy as np

from portico.errors import InputError

T = TypeVar("T")


def _flatten(value: object) -> object:
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, np.ascontiguousarray(value).reshape(-1).view(np.uint8).data
    if isinstance(value, complex):
        return float(value.real), float(value.imag)
    if isinstance(value, np.generic):
        return value.item()
    raise NotImplementedError(type(value))


def _rebuild(kind: type, value: Any) -> object:
    if kind is complex:
        return complex(*value) if isinstance(value, list) else complex(value)
    dtype, shape, data = value
    return np.frombuffer(data, dtype).reshape(shape)


_encoder = msgspec.msgpack.Encoder(enc_hook=_flatten)


@cache
def _decoder(kind: Any) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(kind, dec_hook=_rebuild)


def pack(value: object) -> bytes:
    return _encoder.encode(value)


def unpack(data: bytes, kind: type[T] | Any) -> T:
    """Arrays come back read-only."""
    try:
        value: T = _decoder(cast(Hashable, kind)).decode(data)
    except msgspec.DecodeError as error:
        raise InputError(f"cannot be decoded: {error}") from error
    return value
