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
from pillow_heif import register_heif_opener

from portico.errors import InputError, LimitError
from portico.text import read_bytes
from portico.vision.face import Picture

MAX_BYTES = 100_000_000
MAX_PIXELS = 80_000_000  # phones save up to 64 megapixels unless told otherwise
_ENOUGH = 1280  # pixels on the longer side: the face of somebody seen head to foot is still 100 wide
_FORMATS = ("JPEG", "PNG", "HEIF", "WEBP", "AVIF", "TIFF", "BMP", "GIF", "PPM")  # no EPS: it runs a program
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
    try:
        image = Image.open(io.BytesIO(data), formats=_FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        return _pixels(image, shrink)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise LimitError(f"has more than the limit of {MAX_PIXELS / 1e6:g} megapixels") from None
    except UnidentifiedImageError:
        raise InputError("is not a photo in a format that Portico reads" if data else "is empty") from None
    except Exception as error:  # each decoder has its own errors for damaged data
        raise InputError("is damaged or cut short") from error


def _pixels(image: Image.Image, shrink: bool) -> Picture:
    if shrink and (excess := max(image.size) / _ENOUGH) >= 2:  # JPEG decodes straight to a half or less
        image.draft(None, (math.ceil(image.width / excess), math.ceil(image.height / excess)))
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip instead of scaling
        bits = max(int(np.asarray(image).max()).bit_length(), 8)  # infrared cameras fill only 10 or 12
        image = image.point(lambda level: level * (255 / (2**bits - 1))).convert("L")
    if image.has_transparency_data:
        image = image if image.mode == "RGBA" else image.convert("RGBA")
    elif image.mode not in ("L", "RGB"):
        image = image.convert("RGB")
    if shrink and (excess := max(image.size) // _ENOUGH) >= 2:
        orientation = image.getexif()
        image = image.reduce(int(excess))
        image.info["exif"] = orientation.tobytes()
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    pixels = np.array(image)
    return cast(Picture, pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))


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
