"""TIFF files, and the tags of everything that is laid out like one. tifftools reads and writes them."""

import io
import struct
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import numpy as np
import tifftools
from tifftools import Datatype, Tag

from uie_lightning.media.photo import EXIF_PREFIX, Photo

Tags = dict[int, dict[str, Any]]

EXIF, GPS, ORIENTATION = 0x8769, 0x8825, 274
_INTEROPERABILITY, _XMP, _PROFILE, _IPTC = 0xA005, 700, 34675, 33723
# How the old pixels were stored. The writer gives its own.
_LAYOUT = frozenset(
    {*range(254, 260), *range(262, 267), 273, *range(277, 282), 284, 288, 289, 292, 293, 317, 320, *range(322, 326)}
    | {332, 333, 334, 336, *range(338, 342), 347, *range(512, 522), *range(529, 533), _XMP, _PROFILE}
)
# These hold offsets into the old file, or the old pixels.
_NOT_MOVABLE = {
    330: "previews",
    34377: "Photoshop's resources",
    37500: "maker notes",
    37724: "Photoshop's layers",
    50740: "maker notes",
    52545: "content credentials, which sign the old pixels",
}
# Of a RAW's first tags, those that tell of the photo and not of how to develop it.
_DESCRIPTIVE = frozenset(
    {*range(269, 273), 305, 306, 315, 316, 18246, 18249, 33432, _IPTC, EXIF, GPS, 36867, 37393, *range(40091, 40096)}
    | {50708, 50709, 50735, 50736, 50827}
)
_BASELINE_EXPOSURE = 50730
_MOST_READS = 20_000
# The bytes of a picture that one read or write copies.
_STRIP_BYTES = 1 << 20


@dataclass
class Description:
    """`tags` can be written to any other file. `losses` names those that cannot."""

    tags: Tags = field(default_factory=dict)
    xmp: bytes | None = None
    stops: float = 0.0
    losses: list[str] = field(default_factory=list)

    def exif(self) -> bytes | None:
        if not self.tags:
            return None
        file = io.BytesIO()
        tifftools.write_tiff([{"tags": self.tags, "path_or_fobj": file}], file)
        return file.getvalue()


def describe(data: bytes, *, raw: bool = False) -> Description:
    """The tags of the first picture in a TIFF, or in a RAW file that differs from one only in its signature."""
    try:
        first, *further = _read(data)
    except (tifftools.TifftoolsError, struct.error, ValueError, RecursionError):
        return Description(losses=["the tags, which are damaged"])
    old, found = first["tags"], Description(losses=["previews"] * bool(further))
    found.tags = _movable({code: tag for code, tag in old.items() if code not in _LAYOUT}, first, found.losses)
    if "data" in old.get(_XMP, {}):
        found.xmp = _as_bytes(old[_XMP], first).rstrip(b"\0")
    if raw:
        found.tags = {code: tag for code, tag in found.tags.items() if code in _DESCRIPTIVE}
        ratio = old.get(_BASELINE_EXPOSURE, {}).get("data", ())
        found.stops = ratio[0] / ratio[1] if len(ratio) == 2 and ratio[1] else 0.0
    return found


def directory(data: bytes) -> dict[str, Any]:
    """A tag that holds all those of a block, such as the EXIF or GPS block of a CR3."""
    first = _read(data)[0]
    return {"datatype": Datatype.IFD, "ifds": [[{"tags": _movable(first["tags"], first, [])}]]}


def write_tiff(samples: np.ndarray, photo: Photo, file: BinaryIO) -> None:
    """Uncompressed: no library that compresses 16-bit colour also writes EXIF."""
    height, width, channels = np.atleast_3d(samples).shape
    row = samples.nbytes // height
    rows = max(1, _STRIP_BYTES // row)
    tops = range(0, height, rows)
    tags = describe(photo.exif.removeprefix(EXIF_PREFIX)).tags if photo.exif else {}
    across, down = ([round(dots * 100), 100] for dots in photo.dpi or (72, 72))
    tags = _tags(Datatype.RATIONAL, XResolution=across, YResolution=down) | tags
    tags |= _tags(
        Datatype.LONG,
        ImageWidth=[width],
        ImageLength=[height],
        RowsPerStrip=[rows],
        StripOffsets=[_Pixels.START + top * row for top in tops],
        StripByteCounts=[min(rows, height - top) * row for top in tops],
    )
    tags |= _tags(
        Datatype.SHORT,
        BitsPerSample=[8 * samples.itemsize] * channels,
        Compression=[1],
        Photometric=[1 if photo.grey else 2],
        Orientation=[photo.orientation],
        SamplesPerPixel=[channels],
        PlanarConfig=[1],
        ExtraSamples=None if photo.alpha is None else [0 if photo.alpha_is_data else 2],
    )
    tags |= _tags(Datatype.UNDEFINED, ICCProfile=photo.profile) | _tags(Datatype.BYTE, XMLPacket=photo.xmp)
    source = {"path_or_fobj": _Pixels(samples), "size": _Pixels.START + samples.nbytes}
    tifftools.write_tiff([{"tags": tags, **source}], file, bigEndian=False)


def _tags(datatype: Any, **values: Any) -> Tags:
    return {Tag[name].value: {"datatype": datatype, "data": data} for name, data in values.items() if data}


def _read(data: bytes) -> list[dict[str, Any]]:
    # Olympus and Panasonic change the number that follows the byte order.
    if data[2:4] in (b"RO", b"RS", b"OR", b"U\0"):
        data = (b"II*\0" if data.startswith(b"II") else b"MM\0*") + data[4:]
    return tifftools.read_tiff(_Bounded(data))["ifds"]


def _movable(tags: Tags, parent: dict[str, Any], losses: list[str]) -> Tags:
    kept: Tags = {}
    for code, tag in tags.items():
        if code in _NOT_MOVABLE:
            losses.append(_NOT_MOVABLE[code])
        elif code in (EXIF, GPS, _INTEROPERABILITY) and any(tag.get("ifds", ())):
            inner = tag["ifds"][0][0]
            kept[code] = {"datatype": Datatype.IFD, "ifds": [[{"tags": _movable(inner["tags"], inner, losses)}]]}
        elif "data" not in tag or "ifds" in tag or (code in Tag and Tag[code].isOffsetData()):
            losses.append(f"tag {code}")
        elif code == _IPTC:  # Often labelled as numbers, which a change of byte order would scramble.
            kept[code] = {"datatype": Datatype.UNDEFINED, "data": _as_bytes(tag, parent)}
        else:
            kept[code] = tag
    return kept


def _as_bytes(tag: dict[str, Any], parent: dict[str, Any]) -> bytes:
    data = tag["data"]
    if isinstance(data, list):
        return struct.pack(
            f"{'>' if parent['bigEndian'] else '<'}{len(data)}{Datatype[tag['datatype']].pack[0]}", *data
        )
    return data.encode() if isinstance(data, str) else data


class _Bounded(io.BytesIO):
    """tifftools would follow the links of a damaged file round in a circle for ever."""

    reads = 0

    def read(self, size: int | None = -1, /) -> bytes:
        self.reads += 1
        if self.reads > _MOST_READS:
            raise ValueError("the directories do not end")
        return super().read(size)


class _Pixels(io.BytesIO):
    """An array as the file that tifftools copies strips from, without a second copy of it."""

    START = 8

    def __init__(self, samples: np.ndarray) -> None:
        super().__init__()
        self._bytes = np.ascontiguousarray(samples, samples.dtype.newbyteorder("<")).reshape(-1).view(np.uint8)

    def read(self, size: int | None = -1, /) -> bytes:
        data = self._bytes[self.tell() - self.START :][:size].tobytes()
        self.seek(len(data), io.SEEK_CUR)
        return data
