"""Re-encoding a clip's picture while everything else about it stays."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer
from av.stream import Disposition, Stream
from av.video.frame import PictureType

from uie_lightning.errors import UserError
from uie_lightning.media.atomic import atomic_path
from uie_lightning.media.avchd import avchd_tags
from uie_lightning.media.hdr import HDR_TRANSFERS
from uie_lightning.media.losses import not_kept
from uie_lightning.media.movie_extras import Movie
from uie_lightning.media.video_frames import Planes
from uie_lightning.media.video_reader import Clip, check_ending, open_clip

DEFAULT_CRF, DEFAULT_PRESET = 18, "veryfast"

_PHONE_SOUND = frozenset({"aac", "ac3", "alac", "eac3", "mp3"})
_AAC_BITS_PER_CHANNEL = 128_000
# H.264's level 5.2, where common decoders stop: blocks of 16×16 pixels in a frame, and in a second.
_H264_BLOCKS, _H264_BLOCK_RATE = 36_864, 2_073_600
# MP4 has boxes for these. Any other tag needs Apple's list of keys, which fewer programs read.
_PLAIN_TAGS = frozenset({"artist", "comment", "copyright", "creation_time", "date", "description", "timecode", "title"})
_CONTAINER_TAGS = frozenset({"compatible_brands", "encoder", "major_brand", "minor_version"})
# These describe the brightness of the picture as it was.
_LIGHT_MEASURES = {
    "DOVI_METADATA": "Dolby Vision's frame-by-frame data",
    "DYNAMIC_HDR_PLUS": "HDR10+'s frame-by-frame data",
    "DYNAMIC_HDR_VIVID": "HDR Vivid's frame-by-frame data",
    "CONTENT_LIGHT_LEVEL": "the content light levels",
}


def transcode(
    source: Path,
    target: Path,
    change: Callable[[Iterator[Planes]], Iterable[Planes]],
    *,
    crf: int,
    preset: str,
    sdr: bool = False,
) -> list[str]:
    """Write atomically, and return warnings for the user.

    `change` alters the frames in place and passes them on in order; it may read ahead of those it has passed on.
    """
    check_ending(source)
    # The encoder must be set up before any sound is written, and only a decoded frame says how.
    with open_clip(source) as clip:
        frames = clip.frames()
        if (first := next(frames, None)) is None:
            raise UserError("holds no frame that can be decoded")
        recorded = avchd_tags(chain([first], frames))
    kind = {".mkv": "matroska", ".mov": "mov"}.get(target.suffix.lower(), "mp4")
    with open_clip(source) as clip, atomic_path(target) as partial:
        movie = Movie.read(source) if clip.kind == "mov" and kind != "matroska" else None
        tags = {key: value for key, value in clip.container.metadata.items() if key.lower() not in _CONTAINER_TAGS}
        tags = recorded | tags
        losses = [name for key, name in _LIGHT_MEASURES.items() if key in first.side_data]
        losses += ["the spherical projection"] * (movie is None and "SPHERICAL" in first.side_data)
        losses += ["AVCHD's exposure, focus, white balance and place as tags (they stay in the picture stream)"] * bool(
            recorded
        )
        with av.open(str(partial.absolute()), "w", format=kind, options=_muxing(kind, movie, tags)) as output:
            output.metadata.update(tags)
            if movie is None:
                output.set_chapters(_chapters(clip))
            result = Planes.of(first, sdr=sdr).finished()
            video = _add_video(output, clip, result, crf, preset, keep_messages=bool(recorded))
            others = _OtherTracks(output, clip, kind, movie)
            for planes in change(Planes.of(frame, sdr=sdr) for frame in others.pass_through()):
                frame = planes.finished()
                frame.pict_type = PictureType.NONE  # Otherwise the encoder must repeat the source's frame types.
                output.mux(video.encode(frame))
            output.mux(video.encode(None))
        if movie:
            losses += movie.carry_over(partial, [clip.video.id, *others.written], hdr=result.color_trc in HDR_TRANSFERS)
        return [*clip.warnings, *not_kept(others.losses + losses)]


class _OtherTracks:
    """Sound, subtitles and data: copied, encoded as AAC, left for `Movie` to carry over, or named as lost."""

    def __init__(self, output: OutputContainer, clip: Clip, kind: str, movie: Movie | None) -> None:
        self._output, self._clip = output, clip
        self._copied: dict[int, Stream] = {}
        self._recoded: dict[int, av.AudioStream] = {}
        self.written: list[int] = []
        self.losses: list[str] = []
        for old in clip.container.streams:
            decodable_sound = isinstance(old, av.AudioStream) and old.codec_context is not None
            # A movie's cover picture is one of its tags.
            carried = movie and (movie.can_carry(old.id) or old.disposition & Disposition.attached_pic)
            if old is clip.video or (carried and not decodable_sound):
                continue
            if _can_copy(old, output, kind):
                new = self._copied[old.index] = output.add_stream_from_template(old)
            elif isinstance(old, av.AudioStream) and decodable_sound:
                new = self._recoded[old.index] = _add_aac(output, old)
            else:
                # The muxer makes a new timecode track from the picture's metadata.
                self.losses += [_describe(old)] * ("timecode" not in old.metadata)
                continue
            _copy_labels(old, new)
            self.written.append(old.id)

    def pass_through(self) -> Iterator[av.VideoFrame]:
        """Read the clip, write these tracks, and yield the frames."""
        for item in self._clip.read():
            if isinstance(item, av.VideoFrame):
                yield item
            elif item.stream.index in self._copied:
                item.stream = self._copied[item.stream.index]
                self._output.mux(item)
            elif item.stream.index in self._recoded:
                for sound in self._clip.decode(item):
                    self._output.mux(self._recoded[item.stream.index].encode(sound))
        for encoder in self._recoded.values():
            self._output.mux(encoder.encode(None))


def _muxing(kind: str, movie: Movie | None, tags: dict[str, str]) -> dict[str, str]:
    if movie:
        return {"movie_timescale": str(movie.timescale), "write_tmcd": "0"}
    needs_keys = any(key.lower() not in _PLAIN_TAGS for key in tags)
    return {} if kind == "matroska" else {"movflags": "+faststart" + "+use_metadata_tags" * needs_keys}


def _chapters(clip: Clip) -> list:
    return [
        chapter
        | {end: max(0, chapter[end] - round(clip.origin / (chapter["time_base"] or 1))) for end in ("start", "end")}
        for chapter in clip.container.chapters()
    ]


def _add_video(
    output: OutputContainer, clip: Clip, first: av.VideoFrame, crf: int, preset: str, *, keep_messages: bool
) -> av.VideoStream:
    options = {"crf": str(crf), "preset": preset, "udu_sei": str(int(keep_messages)), "a53cc": "1"}
    blocks = -(-first.width // 16) * -(-first.height // 16)
    fits_h264 = first.format.name == "yuv420p" and blocks <= min(_H264_BLOCKS, _H264_BLOCK_RATE / float(clip.rate))
    if first.interlaced_frame:  # x265 cannot interlace.
        video = output.add_stream("libx264", clip.rate, options | {"flags": "+ildct+ilme"})
        video.codec_context.field_order = clip.video.codec_context.field_order
    elif fits_h264:
        video = output.add_stream("libx264", clip.rate, options)
    else:
        # x265 gives invalid times to a clip that ends before its reordering delay does.
        parameters = "log-level=none" + ":bframes=0" * (clip.duration * clip.rate < 5) + _mastering_display(first)
        # Phones play 10 bits and the largest frames only as HEVC, and Apple's only under this tag.
        video = output.add_stream("libx265", clip.rate, options | {"x265-params": parameters})
        video.codec_context.codec_tag = "hvc1"
    codec = video.codec_context
    codec.width, codec.height, codec.pix_fmt = first.width, first.height, first.format.name
    codec.color_range, codec.colorspace = first.color_range, first.colorspace
    codec.color_primaries, codec.color_trc = first.color_primaries, first.color_trc
    codec.time_base = video.time_base = clip.time_base
    codec.thread_type = "AUTO"
    if clip.video.sample_aspect_ratio:
        codec.sample_aspect_ratio = clip.video.sample_aspect_ratio
    if (matrix := first.side_data.get("DISPLAYMATRIX")) is not None:
        video.set_display_matrix(np.frombuffer(bytes(matrix), np.int32).tolist())
    _copy_labels(clip.video, video)
    return video


def _mastering_display(frame: av.VideoFrame) -> str:
    """HDR10's description of the display that the clip was graded on, as a parameter of x265."""
    data = frame.side_data.get("MASTERING_DISPLAY_METADATA")
    if data is None or frame.color_trc not in HDR_TRANSFERS:
        return ""
    # Ten fractions: x and y of red, green, blue and white, then the least and the most nits.
    numerators, denominators = np.frombuffer(bytes(data), np.int32, 20).reshape(10, 2).T
    values = np.rint(numerators / denominators.clip(1) * ([50_000] * 8 + [10_000] * 2)).astype(int)
    return ":master-display=G({2},{3})B({4},{5})R({0},{1})WP({6},{7})L({9},{8})".format(*values)


def _can_copy(stream: Stream, output: OutputContainer, kind: str) -> bool:
    if stream.type == "attachment":
        return kind == "matroska"
    if stream.type not in ("audio", "subtitle") or stream.codec_context is None:
        return False
    codec = stream.codec_context.codec.canonical_name
    if codec not in output.supported_codecs and stream.codec_context.name not in output.supported_codecs:
        return False
    plays = codec in _PHONE_SOUND or (kind == "mov" and codec.startswith("pcm_"))
    return plays or kind == "matroska" or stream.type == "subtitle"


def _add_aac(output: OutputContainer, old: av.AudioStream) -> av.AudioStream:
    rate = old.rate if old.rate in (av.Codec("aac", "w").audio_rates or ()) else 48_000
    layout = av.AudioLayout(f"{old.channels}c")
    return output.add_stream("aac", rate, layout=layout, bit_rate=_AAC_BITS_PER_CHANNEL * old.channels)


def _copy_labels(old: Stream, new: Stream) -> None:
    new.metadata.update({key: value for key, value in old.metadata.items() if key.lower() != "encoder"})
    new.disposition = old.disposition


def _describe(stream: Stream) -> str:
    codec = stream.codec_context.codec.canonical_name if stream.codec_context else getattr(stream, "name", None)
    return f"track {stream.index} ({', '.join(filter(None, (stream.type, codec)))})"
