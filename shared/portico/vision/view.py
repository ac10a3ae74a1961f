"""One frame's pixels. A large frame comes as a shrunk overview, with close-ups of where something happens."""

from dataclasses import dataclass, field, replace
from typing import Self, cast

import cv2
import numpy as np

from portico.vision.exposure import noise_of
from portico.vision.face import Mask, Picture, inside, shrink, warp
from portico.vision.geometry import Box, Similarity

_JPEG_QUALITY = 90
_BAND_ROWS = 32


@dataclass(frozen=True, slots=True)
class Tile:
    """A part of a frame, at some scale. Colour stays in its planes until a picture is wanted."""

    luma: Picture
    chroma: Picture | None = None  # (2, rows, columns): U and V of the same part, at a lower resolution
    full_range: bool = True  # False where luma spans 16 to 235
    frame_to_tile: Similarity = field(default_factory=Similarity)

    def picture(self) -> Picture:
        luma = self.luma
        if not self.full_range:
            luma = cast(Picture, cv2.addWeighted(luma, 255 / 219, luma, 0, -16 * 255 / 219))
        if self.chroma is None:
            return luma
        u, v = (cv2.resize(plane, luma.shape[::-1]) for plane in self.chroma)
        return cast(Picture, cv2.cvtColor(cv2.merge([luma, v, u]), cv2.COLOR_YCrCb2BGR))

    def shrunk(self, scale: float) -> "Tile":
        """A copy in which a pixel of the frame is `scale` pixels, or fewer if it has no more."""
        luma, to_small = shrink(self.luma, min(scale / self.frame_to_tile.scale, 1))
        chroma = self.chroma
        if chroma is not None:
            chroma = np.stack([shrink(plane, to_small.scale)[0] for plane in chroma])
        return Tile(luma, chroma, self.full_range, self.frame_to_tile.then(to_small))


@dataclass(frozen=True, slots=True)
class CloseUp:
    """A part of a frame's luma with all of the source's pixels."""

    left: int
    top: int
    luma: Picture  # (height, width); while it is compressed, the bytes of a JPEG

    @property
    def box(self) -> Box:
        return Box(self.left, self.top, *self.luma.shape[::-1])

    def compressed(self) -> "CloseUp":
        _, jpeg = cv2.imencode(".jpg", self.luma, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
        return replace(self, luma=jpeg.ravel())

    def decompressed(self) -> "CloseUp":
        if self.luma.ndim == 2:
            return self
        return replace(self, luma=cast(Picture, cv2.imdecode(self.luma, cv2.IMREAD_GRAYSCALE)))


@dataclass(frozen=True, slots=True)
class Interframe:
    """A frame between two analysed ones. It is not searched, and serves only for fusion."""

    at: float
    close_ups: tuple[CloseUp, ...]

    def cut(self, box: Box, full_range: bool) -> Tile | None:
        close_up = max(self.close_ups, key=lambda close_up: close_up.box.shared_area(box))
        rows, columns = replace(box, x=box.x - close_up.left, y=box.y - close_up.top).region
        if min((luma := close_up.luma[rows, columns]).shape) < 2:
            return None
        corner = complex(close_up.left + columns.start, close_up.top + rows.start)
        return Tile(luma, None, full_range, Similarity(1, -corner))


@dataclass(frozen=True, slots=True)
class View:
    """Every position is in the source's pixels, whatever travelled of them."""

    index: int
    at: float
    overview: Tile
    changed: tuple[Box, ...]
    close_ups: tuple[CloseUp, ...] = ()
    interval: float = 0  # seconds since the source was last looked at
    noise: float = 0  # of the source, in grey levels
    interframes: tuple[Interframe, ...] = ()  # since then, where a face may be grainy or cut

    @classmethod
    def of(cls, picture: Picture, index: int = 0, at: float = 0, interval: float = 0) -> Self:
        tile = Tile(picture)
        if picture.ndim == 3:
            luma, v, u = cv2.split(cv2.cvtColor(picture, cv2.COLOR_BGR2YCrCb))
            tile = Tile(cast(Picture, luma), np.stack([u[::2, ::2], v[::2, ::2]]))
        whole = Box(0, 0, *tile.luma.shape[::-1])
        noise = noise_of(tile.luma[middle_band(whole).region])
        return cls(index, at, tile, (whole,), interval=interval, noise=noise)

    @property
    def reduction(self) -> int:
        return round(1 / self.overview.frame_to_tile.scale)

    @property
    def box(self) -> Box:
        return Box(0, 0, *self.overview.luma.shape[::-1]).scaled(self.reduction)

    def square(self, frame_to_square: Similarity, size: int) -> tuple[Picture, Mask]:
        """A turned and scaled square of luma, and which of its pixels lie within the frame."""
        tile = self.overview
        if self.close_ups and frame_to_square.scale * self.reduction > 1:
            tile = self.cut(square_box(frame_to_square, size), frame_to_square.scale)
        return (
            warp(tile.luma, tile.frame_to_tile.inverse().then(frame_to_square), size),
            inside(
                self.overview.luma.shape, self.overview.frame_to_tile.inverse().then(frame_to_square), size
            ),
        )

    def cut(self, box: Box, scale: float) -> Tile:
        """What the frame has of `box`. Close-ups are laid in if the overview is coarser than `scale`."""
        whole, reduction = self.overview, self.reduction
        rows = _even_span(box.y / reduction, box.height / reduction, whole.luma.shape[0])
        columns = _even_span(box.x / reduction, box.width / reduction, whole.luma.shape[1])
        luma, chroma = whole.luma[rows, columns], whole.chroma
        if chroma is not None:
            chroma = chroma[:, _halved(rows), _halved(columns)]
        corner = complex(columns.start, rows.start)
        if scale * reduction <= 1 or not any(close_up.box.shared_area(box) for close_up in self.close_ups):
            return Tile(luma, chroma, whole.full_range, whole.frame_to_tile.then(Similarity(1, -corner)))
        luma = cast(Picture, cv2.resize(luma, None, fx=reduction, fy=reduction))
        for close_up in self.close_ups:
            _paste(
                close_up.luma,
                luma,
                close_up.left - columns.start * reduction,
                close_up.top - rows.start * reduction,
            )
        return Tile(luma, chroma, whole.full_range, Similarity(1, -corner * reduction))


def middle_band(frame: Box) -> Box:
    """Enough of a frame to judge its noise by."""
    rows = min(frame.height, _BAND_ROWS)
    return Box(0, (frame.height - rows) // 2, frame.width, rows)


def square_box(frame_to_square: Similarity, size: int) -> Box:
    """The part of the frame that a square is cut from."""
    back = frame_to_square.inverse()
    middle = back.factor * size * (0.5 + 0.5j) + back.shift
    reach = size * (abs(back.factor.real) + abs(back.factor.imag)) / 2
    return Box(middle.real - reach, middle.imag - reach, 2 * reach + 1, 2 * reach + 1)


def _even_span(start: float, length: float, limit: int) -> slice:
    """It begins on a chroma sample, and is never empty."""
    first = min(max(int(start), 0), limit - 1) & ~1
    return slice(first, max(int(start + length) + 2 & ~1, first + 2))


def _halved(span: slice) -> slice:
    return slice(span.start // 2, span.stop // 2)


def _paste(part: Picture, onto: Picture, left: int, top: int) -> None:
    part, onto = part[max(-top, 0) :, max(-left, 0) :], onto[max(top, 0) :, max(left, 0) :]
    height, width = map(min, part.shape, onto.shape)
    onto[:height, :width] = part[:height, :width]
