"""JPEG files: their segments of tags, and the gain maps, previews and motion clips that follow the picture."""

import io
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL import Image, JpegImagePlugin

from uie_lightning.media import xmp
from uie_lightning.media.losses import not_kept
from uie_lightning.media.photo import EXIF_PREFIX, JpegExtras, Photo
from uie_lightning.media.previews import with_fresh_previews

_JFIF, _TAGS, _PROFILE, _CREDENTIALS, _PHOTOSHOP, _ADOBE, _COMMENT = 0xE0, 0xE1, 0xE2, 0xEB, 0xED, 0xEE, 0xFE
_XMP_PREFIX, _PROFILE_PREFIX, _INDEX_PREFIX = b"http://ns.adobe.com/xap/1.0/\0", b"ICC_PROFILE\0", b"MPF\0"
_SEGMENT_BYTES = 65_533
_INDEX_TAG = 0xB002
_PREVIEW_TYPE = 1
_GAIN_MAP_MARKS = (b"hdrgm", b"HDRGainMap", b"iso:ts:21496")
# Android gives a motion clip's length, which is also its distance from the end of the file.
_MOTION_LENGTH = rb"\w+:Length|\w+:MicroVideoOffset"


def read_extras(image: JpegImagePlugin.JpegImageFile, data: bytes, end: int) -> tuple[JpegExtras, tuple[str, ...]]:
    """What is not among a `Photo`'s own fields, and warnings. The main picture stops at `end`."""
    found = [(_COMMENT if name == "COM" else _JFIF + int(name[3:]), body) for name, body in image.applist]
    segments = tuple(
        (marker, body)
        for marker, body in found
        if marker != _CREDENTIALS and not body.startswith((EXIF_PREFIX, _XMP_PREFIX, _PROFILE_PREFIX))
    )
    index, trailer = _index(segments), data[end:]
    extras = JpegExtras(segments=segments, trailer=trailer, index_to_trailer=end - data.find(index) if index else 0)
    lengths = (int(text) for text in xmp.values(image.info.get("xmp", b""), _MOTION_LENGTH) if text.isdigit())
    length = next((one for one in lengths if 0 < one <= len(trailer) and trailer[-one:][4:8] == b"ftyp"), 0)
    # Samsung's own index follows its clips and depends on their length.
    if length and not trailer.endswith(b"SEFT"):
        extras = replace(extras, trailer=trailer[:-length], motion=trailer[-length:])
    signed = any(marker == _CREDENTIALS for marker, _ in found)
    return extras, not_kept(["content credentials, which sign the old pixels"] * signed) + _uncorrected(extras)


def with_motion(photo: Photo, clip: bytes) -> Photo:
    """Replace a motion photo's clip."""
    old, new = b"%d" % len(photo.jpeg.motion), b"%d" % len(clip)
    return replace(
        photo, jpeg=replace(photo.jpeg, motion=clip), xmp=xmp.replaced(photo.xmp or b"", _MOTION_LENGTH, new, old=old)
    )


def write_jpeg(samples: np.ndarray, photo: Photo, file: BinaryIO, quality: int) -> None:
    # imagecodecs encodes twice as fast as Pillow, but writes no tags.
    encoded = memoryview(imagecodecs.jpeg8_encode(samples, level=quality))
    picture = encoded[4 + int.from_bytes(encoded[4:6]) :]  # Without the encoder's own JFIF segment.
    head = b"\xff\xd8" + b"".join(
        struct.pack(">BBH", 0xFF, marker, 2 + len(body)) + body for marker, body in _segments(photo, samples)
    )
    trailer = photo.jpeg.trailer
    if index := _index(photo.jpeg.segments):
        length, (table, entries) = len(head) + len(picture), _entries(index)
        for kind, span in _further_pictures(photo.jpeg):
            if kind == _PREVIEW_TYPE:
                trailer = trailer[: span.start] + with_fresh_previews(trailer[span], samples) + trailer[span.stop :]
        moved, shift = entries.copy(), length - head.find(index) - photo.jpeg.index_to_trailer
        moved[:1, 1] = length
        moved[1:, 2] = np.where(entries[1:, 2], entries[1:, 2].astype(np.int64) + shift, 0)
        head = head.replace(index, index.replace(table, moved.tobytes()))
    file.writelines([head, picture, trailer, photo.jpeg.motion])


def _segments(photo: Photo, pixels: np.ndarray) -> Iterator[tuple[int, bytes]]:
    own = photo.jpeg.segments
    yield from ((marker, with_fresh_previews(body, pixels)) for marker, body in own if marker == _JFIF)
    if not photo.exif and not any(marker == _JFIF for marker, _ in own):
        density = (1, *(min(65_535, round(dots)) for dots in photo.dpi)) if photo.dpi else (0, 1, 1)
        yield _JFIF, b"JFIF\0\1\1" + struct.pack(">BHHH", *density, 0)
    # Tags that outgrow one segment go on in the next, as the cameras that write so many do it.
    for part in _parts((photo.exif or b"").removeprefix(EXIF_PREFIX), len(EXIF_PREFIX)):
        yield _TAGS, EXIF_PREFIX + part
    if photo.xmp:
        yield _TAGS, _XMP_PREFIX + photo.xmp
    yield from ((marker, body) for marker, body in own if marker == _TAGS)
    parts = _parts(photo.profile or b"", len(_PROFILE_PREFIX) + 2)
    for number, part in enumerate(parts, 1):
        yield _PROFILE, _PROFILE_PREFIX + bytes([number, len(parts)]) + part
    for marker, body in own:
        if marker == _ADOBE and body.startswith(b"Adobe"):
            yield marker, body[:11] + bytes([not photo.grey])  # Its last byte says whether colours are YCbCr.
        elif marker not in (_JFIF, _TAGS):
            yield marker, with_fresh_previews(body, pixels) if marker == _PHOTOSHOP else body


def _parts(data: bytes, prefix_length: int) -> list[bytes]:
    step = _SEGMENT_BYTES - prefix_length
    return [data[start : start + step] for start in range(0, len(data), step)]


def _index(segments: tuple[tuple[int, bytes], ...]) -> bytes | None:
    """The index of a multi-picture file (CIPA DC-007), from the byte that its offsets count from."""
    bodies = (body for marker, body in segments if marker == _PROFILE and body.startswith(_INDEX_PREFIX))
    return next((body.removeprefix(_INDEX_PREFIX) for body in bodies), None)


def _entries(index: bytes) -> tuple[bytes, np.ndarray]:
    """The index's table, and a view of it with a row for each picture: type, length, offset and links."""
    dtype, tags = ("<u4" if index.startswith(b"II") else ">u4"), Image.Exif()
    with suppress(SyntaxError, struct.error, KeyError, TypeError, ValueError):
        tags.load_from_fp(io.BytesIO(index))
        return tags[_INDEX_TAG], np.frombuffer(tags[_INDEX_TAG], dtype).reshape(-1, 4)
    return b"", np.empty((0, 4), dtype)  # Viewers ignore a damaged index too.


def _further_pictures(extras: JpegExtras) -> Iterator[tuple[int, slice]]:
    """The type of each, and where it lies in the trailer."""
    index = _index(extras.segments)
    for kind, length, offset, _ in _entries(index)[1][1:].tolist() if index else ():
        if 0 <= (start := offset - extras.index_to_trailer) < len(extras.trailer):
            yield kind >> 16 & 0xFF, slice(start, start + length)


def _uncorrected(extras: JpegExtras) -> tuple[str, ...]:
    trailer, further = extras.trailer, list(_further_pictures(extras))
    things = []
    if any(kind != _PREVIEW_TYPE and not any(m in trailer[span] for m in _GAIN_MAP_MARKS) for kind, span in further):
        things.append("its further pictures")
    if b"ftyp" in trailer:
        things.append("its motion clip")
    elif not further and b"\xff\xd8\xff" in trailer:
        things.append("a picture appended to it")
    return (f"copied without correction: {'; '.join(things)}",) if things else ()
