"""Decoded video frames as 4:2:0 planes, and their conversion to and from RGB."""

from dataclasses import dataclass

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter

from uie_lightning.errors import UserError
from uie_lightning.media.profiles import refuse_hdr

# The luma weights of red and blue, by the matrix codes of ITU-T H.273.
_BT709, _BT601, _BT2020 = (0.2126, 0.0722), (0.299, 0.114), (0.2627, 0.0593)
_LUMA_WEIGHTS = {1: _BT709, 4: (0.30, 0.11), 5: _BT601, 6: _BT601, 7: (0.212, 0.087), 9: _BT2020}
_UNSPECIFIED_MATRIX = 2
# Counter-clockwise degrees to EXIF orientation.
_ORIENTATIONS = {90: 8, 180: 3, 270: 6}


@dataclass(frozen=True, kw_only=True)
class Planes:
    """Views of a limited-range 4:2:0 frame of 8 or 10 bits: writing to them changes the frame."""

    luma: np.ndarray
    blue: np.ndarray
    red: np.ndarray
    matrix: int
    orientation: int
    seconds: float

    @classmethod
    def of(cls, frame: av.VideoFrame) -> "Planes":
        luma, blue, red = _arrays(frame)
        orientation = _ORIENTATIONS.get(frame.rotation % 360, 1)
        return cls(luma=luma, blue=blue, red=red, matrix=frame.colorspace, orientation=orientation, seconds=frame.time)

    def to_rgb(self, samples: np.ndarray) -> np.ndarray:
        """H×W×3 YCbCr samples of this frame to RGB: uint8 from 8 bits, uint16 from 10."""
        return cv2.transform(samples, np.linalg.inv(self._from_rgb())[:3])

    def from_rgb(self, pixels: np.ndarray) -> np.ndarray:
        return cv2.transform(pixels, self._from_rgb()[:3])

    def rgb(self) -> np.ndarray:
        """The whole frame as RGB, as it is stored."""
        size = self.luma.shape[::-1]
        return self.to_rgb(cv2.merge([self.luma, cv2.resize(self.blue, size), cv2.resize(self.red, size)]))

    def _from_rgb(self) -> np.ndarray:
        height, width = self.luma.shape
        # Players take an untagged clip for BT.709 if it is HD, and for BT.601 otherwise.
        red, blue = _LUMA_WEIGHTS.get(self.matrix, _BT709 if width >= 1280 or height > 576 else _BT601)
        luma = np.array([red, 1 - red - blue, blue])
        rows = [219 * luma, 112 * ((0, 0, 1) - luma) / (1 - blue), 112 * ((1, 0, 0) - luma) / (1 - red)]
        transform = np.eye(4)
        transform[:3, :3] = np.array(rows) / np.iinfo(self.luma.dtype).max
        transform[:3, 3] = 16, 128, 128
        transform[:3] *= 1 if self.luma.dtype == np.uint8 else 4
        return transform


class FrameNormaliser:
    """Brings every frame of a clip to the form that phones play: limited-range 4:2:0 with even sides."""

    def __init__(self, first: av.VideoFrame) -> None:
        refuse_hdr(first.color_trc)
        self.is_rgb = first.format.is_rgb or first.format.has_palette
        if not self.is_rgb and first.colorspace not in (*_LUMA_WEIGHTS, 0, _UNSPECIFIED_MATRIX):
            raise UserError(f"colour matrix {first.colorspace} (ITU-T H.273) is not supported")
        self.format = "yuv420p10le" if first.format.components[0].bits > 8 else "yuv420p"
        self.width, self.height = first.width, first.height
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
        if self.width % 2 or self.height % 2:
            frame = self._pad(frame)
        frame.color_range = ColorRange.MPEG
        # The decoder still predicts later frames from this one.
        frame.make_writable()
        return frame

    def _pad(self, frame: av.VideoFrame) -> av.VideoFrame:
        # Resizing keeps the frame's timing and tags; its pixels are then replaced.
        padded = frame.reformat(self.width + self.width % 2, self.height + self.height % 2)
        for old, new in zip(_arrays(frame), _arrays(padded), strict=True):
            new[:] = np.pad(
                old, [(0, wanted - side) for wanted, side in zip(new.shape, old.shape, strict=True)], "edge"
            )
        return padded


def _arrays(frame: av.VideoFrame) -> list[np.ndarray]:
    dtype = np.dtype(np.uint8 if frame.format.name == "yuv420p" else np.uint16)
    return [
        np.ndarray((plane.height, plane.width), dtype, memoryview(plane), strides=(plane.line_size, dtype.itemsize))
        for plane in frame.planes
    ]
