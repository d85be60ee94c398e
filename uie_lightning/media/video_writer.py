"""Re-encoding a clip's picture while everything else about it stays."""

from collections.abc import Callable
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer
from av.stream import Stream
from av.video.frame import PictureType

from uie_lightning.media.atomic import atomic_path
from uie_lightning.media.video_frames import Planes
from uie_lightning.media.video_reader import Clip, open_clip

_PHONE_SOUND = frozenset({"aac", "ac3", "alac", "eac3", "mp3"})
_AAC_BITS_PER_CHANNEL = 128_000


def transcode(source: Path, target: Path, change: Callable[[Planes], object], *, crf: int, preset: str) -> list[str]:
    """Let `change` alter each frame in place, and write atomically. Returns warnings for the user."""
    # The encoder must be set up before any sound is written, and only a decoded frame says how.
    with open_clip(source) as clip:
        first = clip.first_frame()
        # An iPhone keeps its local time and place under keys that the muxer writes only on request.
        apple_tags = any(key.startswith("com.apple.") for key in clip.container.metadata)
    suffix = target.suffix.lower()
    kind = {".mkv": "matroska", ".mov": "mov"}.get(suffix, "mp4")
    options = {} if kind == "matroska" else {"movflags": "+faststart" + "+use_metadata_tags" * apple_tags}
    with (
        open_clip(source) as clip,
        atomic_path(target) as partial,
        av.open(str(partial.absolute()), "w", format=kind, options=options) as output,
    ):
        output.metadata.update(clip.container.metadata)
        video = _add_video(output, clip, first, crf, preset)
        others = [stream for stream in clip.container.streams if stream is not clip.video]
        copied = {old.index: _add_copy(output, old) for old in others if _can_copy(old, output, kind)}
        sounds = [old for old in others if isinstance(old, av.AudioStream) and old.codec_context is not None]
        recoded = {old.index: _add_aac(output, old) for old in sounds if old.index not in copied}
        for item in clip.read():
            if isinstance(item, av.VideoFrame):
                change(Planes.of(item))
                item.pict_type = PictureType.NONE  # Otherwise the encoder must repeat the source's frame types.
                output.mux(video.encode(item))
            elif item.stream.index in copied:
                item.stream = copied[item.stream.index]
                output.mux(item)
            elif item.stream.index in recoded:
                for sound in clip.decode(item):
                    output.mux(recoded[item.stream.index].encode(sound))
        encoders: list[av.VideoStream | av.AudioStream] = [video, *recoded.values()]
        for encoder in encoders:
            output.mux(encoder.encode(None))
        # The muxer makes a new timecode track from the picture's metadata.
        dropped = [old for old in others if old.index not in copied | recoded and "timecode" not in old.metadata]
        return clip.warnings + [f"track {old.index} ({old.type}) was left out" for old in dropped]


def _add_video(output: OutputContainer, clip: Clip, first: av.VideoFrame, crf: int, preset: str) -> av.VideoStream:
    options = {"crf": str(crf), "preset": preset}
    if first.format.name == "yuv420p":
        interlacing = {"flags": "+ildct+ilme"} if first.interlaced_frame else {}
        video = output.add_stream("libx264", clip.rate, options | interlacing)
    else:
        # x265 gives invalid times to a clip that ends before its reordering delay does.
        parameters = "log-level=none" + ":bframes=0" * (clip.duration * clip.rate < 5)
        # Phones play 10 bits only as HEVC, and Apple's only under this tag.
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


def _can_copy(stream: Stream, output: OutputContainer, kind: str) -> bool:
    if stream.type == "data":
        return (
            kind != "matroska" and stream.name == "bin_data" and "GoPro MET" in stream.metadata.get("handler_name", "")
        )
    if stream.type not in ("audio", "subtitle") or stream.codec_context is None:
        return False
    codec = stream.codec_context.codec.canonical_name
    if codec not in output.supported_codecs:
        return False
    plays = codec in _PHONE_SOUND or (kind == "mov" and codec.startswith("pcm_"))
    return plays or kind == "matroska" or stream.type == "subtitle"


def _add_copy(output: OutputContainer, old: Stream) -> Stream:
    new = output.add_stream_from_template(old)
    _copy_labels(old, new)
    return new


def _add_aac(output: OutputContainer, old: av.AudioStream) -> av.AudioStream:
    rate = old.rate if old.rate in (av.Codec("aac", "w").audio_rates or ()) else 48_000
    layout = av.AudioLayout(f"{old.channels}c")
    new = output.add_stream("aac", rate, layout=layout, bit_rate=_AAC_BITS_PER_CHANNEL * old.channels)
    _copy_labels(old, new)
    return new


def _copy_labels(old: Stream, new: Stream) -> None:
    new.metadata.update({key: value for key, value in old.metadata.items() if key.lower() != "encoder"})
    new.disposition = old.disposition
