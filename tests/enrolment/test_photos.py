import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from PIL import Image

from portico.enrolment.photos import MAX_BYTES, decode_photo, find_photos, read_photo
from portico.errors import InputError, LimitError
from tests.support.photos import saved, scene

CLEAN = scene((0, 0.4, 0.4, 0.6), size=(240, 160))


def turned(picture, kind):
    """As a phone held upright saves it: on its side, with a tag."""
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(picture.transpose(Image.ROTATE_90), kind, exif=exif.tobytes())


def difference(picture, expected):
    return np.abs(picture.astype(int) - np.array(expected)[..., ::-1]).mean()


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda: turned(CLEAN, "JPEG"), id="jpeg turned by exif"),
        pytest.param(lambda: turned(CLEAN, "HEIF"), id="heic turned"),
        pytest.param(lambda: turned(CLEAN, "WEBP"), id="webp turned"),
        pytest.param(lambda: turned(CLEAN, "TIFF"), id="tiff turned"),
        pytest.param(lambda: saved(CLEAN, "JPEG", progressive=True), id="progressive"),
        pytest.param(lambda: saved(CLEAN.convert("CMYK"), "JPEG"), id="cmyk"),
        pytest.param(lambda: saved(CLEAN.convert("RGBA")), id="alpha"),
        pytest.param(lambda: saved(CLEAN.quantize()), id="palette"),
        pytest.param(lambda: saved(CLEAN, "MPO", save_all=True, append_images=[CLEAN.rotate(180)]), id="mpo"),
    ],
)
def test_every_way_of_saving_gives_the_same_picture(make):
    assert difference(decode_photo(make()), CLEAN) < 3


@pytest.mark.parametrize("gain", [257, 16, 4], ids=["16 bits", "12 of them", "10 of them"])
def test_sixteen_bits_are_scaled_and_not_clipped(gain):
    grey = np.array(CLEAN.convert("L"))
    assert np.abs(decode_photo(saved(grey.astype(np.uint16) * gain)).astype(int) - grey).max() <= 1


def test_what_alpha_hides_stays_hidden():
    hidden = CLEAN.convert("RGBA")
    hidden.putalpha(0)
    assert decode_photo(saved(hidden)).min() == 255


@pytest.mark.parametrize("kind", ["JPEG", "TIFF", "PNG"])
def test_a_large_photo_is_shrunk_and_still_upright(kind):
    picture = decode_photo(turned(CLEAN.resize((2700, 1800)), kind))
    assert picture.shape == (900, 1350, 3)
    assert difference(picture, CLEAN.resize((1350, 900))) < 3


@pytest.mark.parametrize("side", [9000, 10_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header_alone(side):
    small = saved(CLEAN)
    header = b"IHDR" + struct.pack(">II", side, side) + small[24:29]
    with pytest.raises(LimitError, match="80 megapixels"):
        decode_photo(small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:])


def declaring(side, **options):
    """A small WebP whose header says that it is larger."""
    data = bytearray(saved(Image.new("RGB", (8, 8)), "WEBP", **options))
    if data[12:16] == b"VP8X":
        data[24:30] = (side - 1).to_bytes(3, "little") * 2
    elif data[12:16] == b"VP8L":
        data[21:25] = ((side - 1) | (side - 1) << 14).to_bytes(4, "little")
    else:
        data[26:30] = side.to_bytes(2, "little") * 2
    return bytes(data)


@pytest.mark.parametrize("options", [{}, {"lossless": True}, {"xmp": b"x"}], ids=["VP8", "VP8L", "VP8X"])
def test_a_format_that_takes_more_memory_has_a_lower_limit(options, monkeypatch):
    data = declaring(5001, **options)
    monkeypatch.setattr(Image, "open", lambda *_, **__: pytest.fail("opened"))
    with pytest.raises(LimitError, match="25 megapixels for such a WEBP"):
        decode_photo(data)


def test_a_photo_of_few_pixels_in_very_many_rows_is_refused():
    with pytest.raises(LimitError, match="on one side"):
        decode_photo(saved(Image.new("1", (1, 70_000))))


CAPPED = """
import resource, sys, psutil
from portico.enrolment.photos import decode_photo
cap = psutil.Process().memory_info().vms + int(sys.argv[1])
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
print(decode_photo(sys.stdin.buffer.read()).shape)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize(
    ("kind", "room", "outcome"),
    [
        ("WEBP", 60e6, "needs more memory"),
        ("PNG", 30e6, "needs more memory"),
        ("PNG", 110e6, "(1334, 1334, 3)"),
    ],
)
def test_under_a_memory_cap_a_photo_is_held_once_and_is_never_called_damaged(kind, room, outcome):
    data = saved(Image.new("RGBA", (4000, 4000)), kind, lossless=True, method=0, compress_level=1)  # 64 MB
    done = subprocess.run([sys.executable, "-c", CAPPED, str(int(room))], input=data, capture_output=True)
    assert outcome in (done.stdout + done.stderr).decode().splitlines()[-1]


def test_too_many_bytes_are_refused(tmp_path):
    with (tmp_path / "huge.jpg").open("wb") as stream:
        stream.truncate(MAX_BYTES + 1)
    with pytest.raises(LimitError, match="100 MB"):
        read_photo(tmp_path / "huge.jpg")


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "empty"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n", "not a photo"),
        (saved(CLEAN, "JPEG")[:1500], "cut short"),
    ],
)
def test_a_bad_file_says_what_is_wrong(data, reason):
    with pytest.raises(InputError, match=reason):
        decode_photo(data)


def test_listing_skips_clutter_and_counts_as_people_do(tmp_path):
    wanted = ["2.JPG", "10.jpeg", "deep/er/a b.HEIC"]
    for name in [*wanted, ".DS_Store", "._2.JPG", "Thumbs.db", "__MACOSX/2.jpg", "@eaDir/2.jpg", "notes.txt"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert find_photos(tmp_path) == [tmp_path / name for name in wanted]
