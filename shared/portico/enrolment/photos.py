"""Reading photos as phones, scanners and editors save them."""

import io
import math
import os
import re
import warnings
from pathlib import Path
from typing import cast

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.JpegImagePlugin import JpegImageFile
from pillow_heif import register_heif_opener

from portico.errors import InputError, LimitError
from portico.text import read_bytes
from portico.vision.face import Picture

MAX_BYTES = 100_000_000
MAX_PIXELS = 80_000_000  # phones save up to 64 megapixels unless told otherwise
MAX_SIDE = 65_535  # pixels, as in a JPEG; each row costs memory of its own
MAX_MEMORY = 500_000_000  # bytes for decoding one photo; a phone's HEIC of 50 megapixels needs that
_ENOUGH = 1280  # pixels on the longer side: the face of somebody seen head to foot is still 100 wide
_BAND = 32  # rows of the result that are converted at a time
# The most that each decoder was seen to take: see benchmarks/uploads.py. No EPS, since that runs a program.
_BYTES_A_PIXEL = {
    "JPEG": 8,
    "PNG": 5,
    "HEIF": 10,
    "WEBP": 20,
    "AVIF": 20,
    "TIFF": 20,
    "BMP": 5,
    "GIF": 5,
    "PPM": 20,
}
_SUFFIXES = re.compile(r"\.(jpe?g|jpe|jfif|png|hei[cf]|hif|webp|avif|tiff?|bmp|gif|p[gp]m)", re.IGNORECASE)
_CLUTTER = (".", "__MACOSX", "@eaDir", "$RECYCLE.BIN")  # what macOS, file servers and Windows leave about

register_heif_opener(thumbnails=False)
warnings.filterwarnings("ignore", module="PIL")  # of odd metadata, and of sizes that are refused below


def read_photo(file: Path, *, shrink: bool = True) -> Picture:
    return decode_photo(read_bytes(file, MAX_BYTES), shrink=shrink)


def decode_photo(data: bytes, *, shrink: bool = True) -> Picture:
    """Upright, grey or BGR, and under 2,560 pixels a side. Errors read on from the photo's name."""
    if len(data) > MAX_BYTES:
        raise LimitError(f"is larger than the limit of {MAX_BYTES / 1e6:g} MB")
    needed = 0
    try:
        if size := _webp_size(data):  # merely opening one allocates its canvas
            needed = _memory_for(size, _BYTES_A_PIXEL["WEBP"], "WEBP")
        image = Image.open(io.BytesIO(data), formats=tuple(_BYTES_A_PIXEL))
        needed = _memory_for(image.size, _bytes_a_pixel(image), image.format or "")
        return _pixels(image, shrink)
    except LimitError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise LimitError(f"has more than the limit of {MAX_PIXELS / 1e6:g} megapixels") from None
    except UnidentifiedImageError:
        raise InputError("is not a photo in a format that Portico reads" if data else "is empty") from None
    except Exception as error:  # each decoder has its own errors for damaged data, and for lack of memory
        if isinstance(error, MemoryError) or not _can_allocate(needed):
            raise LimitError("needs more memory than is free; save it with fewer pixels") from None
        raise InputError("is damaged or cut short") from error


def _memory_for(size: tuple[int, int], bytes_a_pixel: float, kind: str) -> int:
    """What decoding takes at most. It raises if that is too much."""
    pixels, limit = size[0] * size[1], min(MAX_PIXELS, MAX_MEMORY / bytes_a_pixel)
    if pixels > limit:
        hint = (
            "" if limit == MAX_PIXELS else f" for such a {kind} file; save it smaller, or as an ordinary JPEG"
        )
        raise LimitError(f"has more than the limit of {limit // 1e6:g} megapixels{hint}")
    if max(size) > MAX_SIDE:
        raise LimitError(f"has more than the limit of {MAX_SIDE:,} pixels on one side")
    return round(pixels * bytes_a_pixel)


def _bytes_a_pixel(image: Image.Image) -> float:
    if isinstance(image, JpegImageFile):  # one in several scans keeps two bytes for each sample
        samples = [across * down for _, across, down, _ in image.layer]
        return 2 * sum(samples) / max(samples)
    has_more = image.info.get("bit_depth", 8) > 8 or image.info.get("chroma", 420) != 420
    return _BYTES_A_PIXEL[image.format or ""] * (2 if has_more or getattr(image, "is_animated", False) else 1)


def _webp_size(data: bytes) -> tuple[int, int] | None:
    """From the first chunk, as RFC 9649 lays it out."""
    if data[:4] != b"RIFF" or data[8:12] != b"WEBP":
        return None
    kind, chunk = data[12:16], int.from_bytes(data[20:30], "little")
    if kind == b"VP8X":
        return (chunk >> 32 & 0xFFFFFF) + 1, (chunk >> 56) + 1
    if kind == b"VP8L":
        return (chunk >> 8 & 0x3FFF) + 1, (chunk >> 22 & 0x3FFF) + 1
    return chunk >> 48 & 0x3FFF, chunk >> 64 & 0x3FFF


def _can_allocate(size: int) -> bool:
    try:
        np.empty(size, np.uint8)  # never touched, so it costs nothing
    except MemoryError:
        return False
    return True


def _pixels(image: Image.Image, shrink: bool) -> Picture:
    if shrink and (excess := max(image.size) / _ENOUGH) >= 2:  # JPEG decodes straight to a half or less
        image.draft(None, (math.ceil(image.width / excess), math.ceil(image.height / excess)))
    image.load()  # which turns a TIFF upright, and so may change its size
    small = _flattened(image, max(max(image.size) // _ENOUGH, 1) if shrink else 1)
    small.info["exif"] = image.getexif().tobytes()
    ImageOps.exif_transpose(small, in_place=True)
    pixels = np.array(small)
    return cast(Picture, pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))


def _flattened(image: Image.Image, factor: int) -> Image.Image:
    """Grey or RGB, and smaller by the factor. It goes band by band, so as to make no full-size copy."""
    is_deep = image.mode.startswith("I")  # 16-bit grey, which Pillow would clip instead of scaling
    height = factor * _BAND
    boxes = [(0, top, image.width, min(top + height, image.height)) for top in range(0, image.height, height)]
    brightest = max(int(np.asarray(image.crop(box)).max()) for box in boxes) if is_deep else 0
    gain = 255 / (2 ** max(brightest.bit_length(), 8) - 1)  # infrared cameras fill only 10 or 12 bits
    mode = "L" if is_deep or (image.mode == "L" and not image.has_transparency_data) else "RGB"
    small = Image.new(mode, (math.ceil(image.width / factor), math.ceil(image.height / factor)))
    for box in boxes:
        band = image.crop(box)
        if is_deep:
            band = band.point(lambda level: level * gain)
        elif image.has_transparency_data:
            band = Image.alpha_composite(Image.new("RGBA", band.size, "white"), band.convert("RGBA"))
        small.paste(band.convert(mode).reduce(factor), (0, box[1] // factor))
    return small


def is_clutter(name: str) -> bool:
    return name.startswith(_CLUTTER)


def is_photo(file: Path) -> bool:
    return bool(_SUFFIXES.fullmatch(file.suffix)) and not is_clutter(file.name)


def find_photos(folder: Path) -> list[Path]:
    """The photos at any depth, with 2.jpg before 10.jpg."""
    found = []
    for parent, subfolders, names in os.walk(folder, onerror=_unreadable):
        subfolders[:] = [name for name in subfolders if not is_clutter(name)]
        found += [file for name in names if is_photo(file := Path(parent, name))]
    return sorted(found, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(file)))


def _unreadable(error: OSError) -> None:
    raise InputError(f"{error.filename} cannot be read: {error.strerror}") from error
