"""Decoded video frames as 4:2:0 planes, and their conversion to and from RGB."""

from dataclasses import dataclass, replace
from functools import lru_cache

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter

from uie_lightning.errors import UserError
from uie_lightning.media.hdr import BT709, BT2020, HDR_TRANSFERS, ToneMap, tone_map
from uie_lightning.media.photo import turn_upright

# The luma weights of red and blue, by the matrix codes of ITU-T H.273.
_BT601 = 6
_LUMA_WEIGHTS = {
    BT709: (0.2126, 0.0722),
    4: (0.30, 0.11),
    5: (0.299, 0.114),
    _BT601: (0.299, 0.114),
    7: (0.212, 0.087),
    BT2020: (0.2627, 0.0593),
}
_UNSPECIFIED = 2
# Counter-clockwise degrees to EXIF orientation.
_ORIENTATIONS = {90: 8, 180: 3, 270: 6}


@dataclass(frozen=True, kw_only=True)
class Planes:
    """Views of a limited-range 4:2:0 frame of 8 or 10 bits: writing to them changes the frame.

    RGB is always ordinary RGB, uint8 from 8 bits and uint16 from 10: an HDR frame is tone-mapped on the way out.
    With `sdr` the way back leads to BT.709, and otherwise to the frame's own signal.
    """

    frame: av.VideoFrame
    luma: np.ndarray
    blue: np.ndarray
    red: np.ndarray
    matrix: int
    tones: ToneMap | None
    sdr: bool
    orientation: int
    seconds: float

    @classmethod
    def of(cls, frame: av.VideoFrame, *, sdr: bool = False) -> "Planes":
        luma, blue, red = _arrays(frame)
        tones = tone_map(frame.color_trc, frame.color_primaries)
        # Players take an untagged clip for BT.709 if it is HD, and for BT.601 otherwise.
        assumed = BT2020 if tones else BT709 if frame.width >= 1280 or frame.height > 576 else _BT601
        return cls(
            frame=frame,
            luma=luma,
            blue=blue,
            red=red,
            matrix=frame.colorspace if frame.colorspace in _LUMA_WEIGHTS else assumed,
            tones=tones,
            sdr=sdr and tones is not None,
            orientation=_ORIENTATIONS.get(frame.rotation % 360, 1),
            seconds=frame.time,
        )

    def pictures(self) -> list["Planes"]:
        """The frame, or its two fields if it is interlaced: they show different moments and must not be mixed."""
        if not self.frame.interlaced_frame or len(self.luma) % 4:
            return [self]
        return [replace(self, luma=self.luma[row::2], blue=self.blue[row::2], red=self.red[row::2]) for row in (0, 1)]

    def to_rgb(self, samples: np.ndarray) -> np.ndarray:
        """H×W×3 YCbCr samples of this frame to RGB."""
        signal = self._signal(samples)
        return self.tones.to_ordinary(signal) if self.tones else signal

    def from_rgb(self, pixels: np.ndarray, *, replacing: np.ndarray) -> np.ndarray:
        """RGB to the samples that take the place of those in `replacing`."""
        if self.tones and not self.sdr:
            pixels = self.tones.to_hdr(pixels, original=self._signal(replacing))
        return cv2.transform(pixels, _transforms(BT709 if self.sdr else self.matrix, self.luma.dtype)[0])

    def samples(self, size: tuple[int, int], interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
        """The three planes at one width and height, as H×W×3."""
        planes = self.luma, self.blue, self.red
        return cv2.merge(
            [one if one.shape[::-1] == size else cv2.resize(one, size, interpolation=interpolation) for one in planes]
        )

    def rgb(self) -> np.ndarray:
        """The whole frame, upright. Of an interlaced one, a single field."""
        return turn_upright(self.to_rgb(self.pictures()[0].samples(self.luma.shape[::-1])), self.orientation)

    def finished(self) -> av.VideoFrame:
        """The frame to encode. With `sdr`, all its samples must have been replaced."""
        if not self.sdr:
            return self.frame
        self.frame.colorspace = self.frame.color_primaries = self.frame.color_trc = BT709
        return self.frame.reformat(format="yuv420p")

    def _signal(self, samples: np.ndarray) -> np.ndarray:
        return cv2.transform(samples, _transforms(self.matrix, self.luma.dtype)[1])


class FrameNormaliser:
    """Brings every frame of a clip to the form that phones play: limited-range 4:2:0 with even sides."""

    def __init__(self, first: av.VideoFrame) -> None:
        self.is_rgb = first.format.is_rgb or first.format.has_palette
        if not self.is_rgb and first.colorspace not in (*_LUMA_WEIGHTS, 0, _UNSPECIFIED):
            raise UserError(f"colour matrix {first.colorspace} (ITU-T H.273) is not supported")
        deep = first.format.components[0].bits > 8
        if deep and first.color_trc == _UNSPECIFIED and "DOVI_METADATA" in first.side_data:
            raise UserError("Dolby Vision with no HLG or PQ picture beneath it is not supported; export it as HLG")
        # Some cameras record HLG in 8 bits, which would show bands once corrected.
        self.format = "yuv420p10le" if deep or first.color_trc in HDR_TRANSFERS else "yuv420p"
        self.width, self.height = first.width, first.height
        # Each field needs an even height of its own.
        self._padded = self.width + self.width % 2, self.height + -self.height % (4 if first.interlaced_frame else 2)
        self._reformatter = VideoReformatter()

    def __call__(self, frame: av.VideoFrame) -> av.VideoFrame:
        full_range = self.is_rgb or frame.color_range == ColorRange.JPEG
        frame = self._reformatter.reformat(
            frame,
            self.width,
            self.height,
            self.format,
            dst_colorspace=Colorspace.ITU709 if self.is_rgb else None,
            src_color_range=ColorRange.JPEG if full_range else ColorRange.MPEG,
            dst_color_range=ColorRange.MPEG,
            interpolation=Interpolation.BICUBIC | Interpolation.ACCURATE_RND,
        )
        if self._padded != (self.width, self.height):
            frame = self._pad(frame)
        frame.color_range = ColorRange.MPEG
        # The decoder still predicts later frames from this one.
        frame.make_writable()
        return frame

    def _pad(self, frame: av.VideoFrame) -> av.VideoFrame:
        # Resizing keeps the frame's timing and tags; its pixels are then replaced.
        padded = frame.reformat(*self._padded)
        for old, new in zip(_arrays(frame), _arrays(padded), strict=True):
            new[:] = np.pad(
                old, [(0, wanted - side) for wanted, side in zip(new.shape, old.shape, strict=True)], "edge"
            )
        return padded


@lru_cache
def _transforms(matrix: int, dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """From RGB to YCbCr, and back."""
    red, blue = _LUMA_WEIGHTS[matrix]
    luma = np.array([red, 1 - red - blue, blue])
    rows = [219 * luma, 112 * ((0, 0, 1) - luma) / (1 - blue), 112 * ((1, 0, 0) - luma) / (1 - red)]
    transform = np.eye(4)
    transform[:3, :3] = np.array(rows) / np.iinfo(dtype).max
    transform[:3, 3] = 16, 128, 128
    transform[:3] *= 1 if dtype == np.uint8 else 4
    return transform[:3], np.linalg.inv(transform)[:3]


def _arrays(frame: av.VideoFrame) -> list[np.ndarray]:
    dtype = np.dtype(np.uint8 if frame.format.name == "yuv420p" else np.uint16)
    return [
        np.ndarray((plane.height, plane.width), dtype, memoryview(plane), strides=(plane.line_size, dtype.itemsize))
        for plane in frame.planes
    ]
