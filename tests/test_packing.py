import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from portico.bus.messages import Frame, FromCapture
from portico.errors import InputError
from portico.packing import pack, unpack
from portico.vision.describer import Arrays

seeded = settings(derandomize=True, deadline=None, max_examples=100)
FRAME = Frame(
    camera="door", opening="a", at=1, source="live", index=0, luma=np.eye(2, dtype="u1"), chroma=None
)


@seeded
@given(arrays(st.sampled_from(["u1", "?", "f2", "f4", "c16"]), array_shapes(min_side=0)))
def test_arrays_survive_in_any_layout(array):
    back = unpack(pack({"it": array.T}), Arrays)["it"]
    assert (back.dtype, back.shape, back.tobytes()) == (array.dtype, array.T.shape, array.T.tobytes())


@seeded
@given(st.integers(0, len(pack(FRAME)) - 1))
def test_a_cut_message_is_refused(length):
    with pytest.raises(InputError):
        unpack(pack(FRAME)[:length], FromCapture)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [(b"version\x02", b"version\x01"), (b"|u1", b"|O8"), (b"\x92\x02\x02", b"\x92\x02\x09")],
)
def test_another_version_or_a_damaged_array_is_refused(right, wrong):
    assert right in pack(FRAME)
    with pytest.raises(InputError):
        unpack(pack(FRAME).replace(right, wrong), FromCapture)
