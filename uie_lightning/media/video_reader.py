"""Reading a clip frame by frame, in constant memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from uie_lightning.errors import UserError
from uie_lightning.media.photo import turn_upright
from uie_lightning.media.video_frames import FrameNormaliser, Planes

# Playlists are left out: they would let a file name other files and addresses to read.
_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,asf,mxf"
# A clip that ends this much before the length it declares was cut short.
_SLACK_SECONDS = 0.25


class Clip:
    """An open video file. Reading goes on past damage, which `warnings` then describes."""

    def __init__(self, container: InputContainer) -> None:
        pictures = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
        if not pictures or pictures[0].codec_context is None:
            raise UserError("holds no video track that can be decoded")
        self.container = container
        self.video = max(pictures, key=lambda stream: stream.width * stream.height)
        self.video.thread_type = "AUTO"
        self.time_base = self.video.time_base or Fraction(1, 90_000)
        self.rate = self.video.guessed_rate or Fraction(30)
        self.start = (container.start_time or 0) / av.time_base
        self.duration = (container.duration or 0) / av.time_base
        self._damaged = 0
        self._end = self.start
        self._normalise: FrameNormaliser | None = None

    def read(self) -> Iterator[av.VideoFrame | av.Packet]:
        """The main track as normalised frames and the others as packets, in the file's order."""
        last = None
        for packet in self._packets():
            if packet.stream is not self.video:
                if packet.size:
                    yield packet
                continue
            for frame in self.decode(packet):
                # AVI and damaged files give no times, or times out of order.
                if frame.pts is None or (last is not None and frame.pts <= last):
                    frame.pts = 0 if last is None else last + max(1, round(1 / (self.rate * self.time_base)))
                frame.time_base, last = self.time_base, frame.pts
                self._normalise = self._normalise or FrameNormaliser(frame)
                yield self._normalise(frame)

    def frames(self) -> Iterator[av.VideoFrame]:
        return (item for item in self.read() if isinstance(item, av.VideoFrame))

    def first_frame(self) -> av.VideoFrame:
        frame = next(self.frames(), None)
        if frame is None:
            raise UserError("holds no frame that can be decoded")
        return frame

    def decode(self, packet: av.Packet) -> list:
        try:
            return packet.decode()
        except av.InvalidDataError:
            self._damaged += 1
            return []

    @property
    def warnings(self) -> list[str]:
        """What was wrong with the file, once it has been read to its end."""
        if self._end < self.duration - _SLACK_SECONDS:
            return [f"truncated: only {self._end:.1f} s of {self.duration:.1f} s could be read"]
        return [f"damaged or truncated: {self._damaged} packets could not be decoded"] if self._damaged else []

    def _packets(self) -> Iterator[av.Packet]:
        try:
            for packet in self.container.demux():
                if packet.pts is not None and packet.stream.type in ("video", "audio"):
                    self._end = max(self._end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
                yield packet
        except av.InvalidDataError:
            self._damaged += 1
            flush = av.Packet()
            flush.stream = self.video
            yield flush


@contextmanager
def open_clip(path: Path) -> Iterator[Clip]:
    """Faults of the file, also those met while the block runs, come out as a `UserError` that names it."""
    try:
        # An absolute path is never taken for an address, whatever the file is called.
        with av.open(
            str(path.absolute()), options={"format_whitelist": _CONTAINERS}, metadata_errors="replace"
        ) as file:
            yield Clip(file)
    except UserError as error:
        raise UserError(f"{path}: {error}") from error
    except av.FFmpegError as error:
        if isinstance(error, OSError | MemoryError):
            raise
        raise UserError(f"{path}: not a video that can be read and re-encoded ({error.strerror})") from error


def sample_frames(path: Path, count: int) -> Iterator[np.ndarray]:
    """Upright RGB frames from the middles of `count` equal parts of a clip."""
    for part in range(count):
        with open_clip(path) as clip:
            wanted = clip.start + clip.duration * (part + 0.5) / count
            clip.container.seek(int(wanted * av.time_base))
            frame = next((frame for frame in clip.frames() if frame.time >= wanted), None)
        if frame is None:
            with open_clip(path) as clip:
                frame = clip.first_frame()
        planes = Planes.of(frame)
        yield turn_upright(planes.rgb(), planes.orientation)
