"""Reading a clip frame by frame, in constant memory."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from uie_lightning.errors import UserError
from uie_lightning.media.suffixes import UNSTITCHED_SUFFIXES
from uie_lightning.media.timeline import Timeline
from uie_lightning.media.video_frames import FrameNormaliser, Planes

# Playlists are left out: they would let a file name other files and addresses to read.
_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,asf,mxf"
# A clip that ends this much before the length it declares was cut short.
_SLACK_SECONDS = 0.25
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_TRANSPORT_PACKET_SIZES = (188, 192, 204)


class Clip:
    """An open video file. One that cannot be read whole raises a `UserError`, as early as that can be known."""

    def __init__(self, container: InputContainer) -> None:
        pictures = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
        if not pictures or pictures[0].codec_context is None:
            raise UserError("holds no video track that can be decoded")
        self.container = container
        self.size = container.size or 0
        self.kind = container.format.name.partition(",")[0]
        # MPEG streams have no index or stated length, and may begin and be joined anywhere.
        self.is_stream = self.kind in ("mpegts", "mpeg")
        self.video = max(pictures, key=lambda stream: stream.width * stream.height)
        self.video.thread_type = "AUTO"
        self.time_base = self.video.time_base or Fraction(1, 90_000)
        self.rate = self.video.guessed_rate or Fraction(30)
        self.start = Fraction(container.start_time or 0, av.time_base)
        self.duration = (container.duration or 0) / av.time_base
        # A movie's tracks that are carried over as they are keep their times, so all of its tracks do.
        self.origin = Fraction(0) if self.kind == "mov" else max(self.start, Fraction(0))
        self._timeline = Timeline(self.origin, joins=self.is_stream)
        self._normalise: FrameNormaliser | None = None
        self._flawed_packets = 0
        for stream in container.streams if self.kind == "mov" else ():
            if len(index := stream.index_entries) and index[-1].pos + index[-1].size > self.size:
                raise UserError("cut short: the file ends before its last frames")

    def read(self) -> Iterator[av.VideoFrame | av.Packet]:
        """The main track as normalised frames and the others as packets, in the file's order."""
        last = None
        for packet in self._packets():
            if packet.stream is not self.video:
                if packet.size:
                    yield packet
                continue
            for frame in self.decode(packet):
                # AVI files give no times, or times out of order.
                if frame.pts is None or (last is not None and frame.pts <= last):
                    frame.pts = 0 if last is None else last + max(1, round(1 / (self.rate * self.time_base)))
                frame.time_base, last = self.time_base, frame.pts
                self._normalise = self._normalise or FrameNormaliser(frame)
                yield self._normalise(frame)

    def frames(self) -> Iterator[av.VideoFrame]:
        return (item for item in self.read() if isinstance(item, av.VideoFrame))

    def decode(self, packet: av.Packet) -> list:
        try:
            return packet.decode()
        except av.InvalidDataError:
            # A stream may begin before its first key frame, and lose a moment of sound where it was joined.
            if not self.is_stream or (packet.stream is self.video and self._normalise):
                raise self._damage() from None
            self._flawed_packets += 1
            return []

    def seek(self, seconds: float) -> None:
        """Go to a key frame before this time from the clip's start."""
        self.container.seek(int((self.start + seconds) * av.time_base))

    @property
    def warnings(self) -> list[str]:
        """What was wrong with the file, once it has been read to its end."""
        flaws = self._flawed_packets - self._timeline.crossings
        return [f"{flaws} packets of the stream are flawed; players hide or skip them too"] if flaws > 0 else []

    def _packets(self) -> Iterator[av.Packet]:
        try:
            for packet in self.container.demux():
                if packet.is_corrupt and not self.is_stream:
                    raise self._damage()
                self._flawed_packets += packet.is_corrupt
                self._timeline.place(packet)
                yield packet
        except av.InvalidDataError:
            raise self._damage() from None
        read, declared = self._timeline.end + self.origin, self._declared_end()
        if read < declared - max(_SLACK_SECONDS, float(1.5 / self.rate)):
            raise UserError(f"cut short: only {read:.1f} s of {declared:.1f} s can be read")

    def _declared_end(self) -> float:
        if self.kind == "avi":  # FFmpeg scales an AVI's duration to what is left of the file.
            return float(self.video.frames * self.time_base)
        return 0 if self.is_stream or self.kind == "mov" else self.duration

    def _damage(self) -> UserError:
        return UserError(f"damaged or cut short at about {self._timeline.end:.1f} s")


@contextmanager
def open_clip(path: Path) -> Iterator[Clip]:
    """Faults of the file, also those met while the block runs, come out as a `UserError` that names it."""
    try:
        if path.suffix.lower() in UNSTITCHED_SUFFIXES:
            raise UserError("unstitched 360° footage; export it as MP4 from the camera's own app, and correct that")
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
        raise UserError(
            f"{path}: not a video that can be read and re-encoded, or one cut short ({error.strerror})"
        ) from error


def check_ending(path: Path) -> None:
    """Find the clips that were cut short, yet would read to their end without a fault."""
    with open_clip(path) as clip:
        if clip.kind == "asf":  # FFmpeg ignores the length that a shortened file declares.
            with path.open("rb") as file:
                _, _, properties = file.read(1 << 16).partition(_ASF_PROPERTIES)
            if int.from_bytes(properties[24:32], "little") > clip.size:
                raise UserError("cut short: the file ends before its last frames")
        if clip.kind == "mpegts" and all(clip.size % size for size in _TRANSPORT_PACKET_SIZES):
            raise UserError("cut short: the file ends within a packet")
        if clip.is_stream and _ends_within_frame(clip):
            raise UserError("cut short: the file ends within a frame")


def _ends_within_frame(clip: Clip) -> bool:
    """Decode each track from its last key frame."""
    tracks = [track for track in (clip.video, *clip.container.streams.audio) if track.codec_context is not None]
    groups: dict[int, list[av.Packet]] = {}
    for track in tracks:
        # Otherwise the decoder hides what is missing, and its threads lose the error.
        track.codec_context.options, track.codec_context.thread_count = {"err_detect": "explode"}, 1
    for packet in clip.container.demux(tracks):
        if packet.size:
            group = groups.setdefault(packet.stream.index, [])
            del group[: len(group) * packet.is_keyframe]
            group.append(packet)
    for *earlier, last in groups.values():
        for packet in earlier:
            with suppress(av.InvalidDataError):
                packet.decode()
        try:
            last.decode()
        except av.InvalidDataError:
            return True
    return any(group[-1].is_corrupt for group in groups.values())


def frame_at(path: Path, seconds: float) -> np.ndarray:
    """The upright, ordinary RGB of the first frame at or after this time; past the end, of the last frame."""
    # Seeking in an MPEG stream can land past the last key frame, so it may take a run-up.
    for run_up in (0, 5, seconds):
        with open_clip(path) as clip:
            if seconds > run_up:
                clip.seek(min(seconds, clip.duration) - run_up)
            frame = None
            for frame in clip.frames():
                if frame.time + clip.origin - clip.start >= seconds - 1e-6:
                    break
            if frame is not None:
                return Planes.of(frame).rgb()
    raise UserError(f"{path}: holds no frame that can be decoded")


def sample_frames(path: Path, count: int) -> Iterator[np.ndarray]:
    """Frames from the middles of `count` equal parts of a clip."""
    with open_clip(path) as clip:
        duration = clip.duration
    return (frame_at(path, duration * (part + 0.5) / count) for part in range(count))
