"""The date, timecode and camera name that AVCHD cameras record inside the picture stream, where FFmpeg ignores them."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from itertools import islice

import av
from av.sidedata.sidedata import Type

_SIGNATURE = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM"
_TIMECODE, _DATE, _TIME, _MAKER, _MODEL = 0x13, 0x18, 0x19, 0xE0, (0xE4, 0xE5, 0xE6)
_LONGEST_GROUP = 60
_MAKERS = {0x0103: "Panasonic", 0x0108: "Sony", 0x1011: "Canon", 0x1104: "JVC"}


def avchd_tags(frames: Iterable[av.VideoFrame]) -> dict[str, str]:
    """Under FFmpeg's and Apple's names. The first frame gives the timecode, and the first key frame all the rest."""
    fields: dict[int, bytes] = {}
    for frame in islice(frames, _LONGEST_GROUP):
        fields = _fields(frame) | fields
        if frame.key_frame or not fields:
            break
    tags = {
        "com.apple.quicktime.make": _MAKERS.get(int.from_bytes(fields.get(_MAKER, b"")[:2]), ""),
        "com.apple.quicktime.model": b"".join(fields.get(part, b"") for part in _MODEL).strip(b"\0").decode("latin-1"),
    }
    if _TIMECODE in fields:
        count, seconds, minutes, hours = fields[_TIMECODE]
        code = bytes([hours & 0x3F, minutes & 0x7F, seconds & 0x7F, count & 0x3F]).hex(":")
        tags["timecode"] = code if code.replace(":", "").isdigit() else ""
    with suppress(KeyError, ValueError):  # A camera whose clock was never set writes no valid date.
        zone, digits = fields[_DATE][0], (fields[_DATE][1:] + fields[_TIME]).hex()
        offset = timedelta(minutes=30 * (zone & 0x1F) * (-1 if zone & 0x20 else 1))
        moment = datetime.strptime(digits, "%Y%m%d%H%M%S").replace(tzinfo=timezone(offset))
        tags["creation_time"] = moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        tags["com.apple.quicktime.creationdate"] = moment.strftime("%Y-%m-%dT%H:%M:%S%z")
    return {key: value for key, value in tags.items() if value}


def _fields(frame: av.VideoFrame) -> dict[int, bytes]:
    """A record is a count, then a number and four bytes for each field. Times are in binary-coded decimal."""
    messages = (bytes(data) for data in frame.side_data[:] if data.type == Type.SEI_UNREGISTERED)
    record = next((data.removeprefix(_SIGNATURE) for data in messages if data.startswith(_SIGNATURE)), b"") or b"\0"
    return {record[at]: record[at + 1 : at + 5] for at in range(1, min(5 * record[0], len(record) - 4), 5)}
