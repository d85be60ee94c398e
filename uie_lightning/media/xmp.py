"""The few XMP properties that correcting a photo makes untrue. The rest of a packet is copied as it is."""

import re

_MOTION_AND_GAIN_MAP = rb"(?:G?Container:Directory|G?Camera:(?:MotionPhoto|MicroVideo)\w*|hdrgm:\w+)"


def values(xmp: bytes, name: bytes) -> list[bytes]:
    """Those of the simple properties whose name matches this pattern, as attributes or as elements."""
    return [match[2] for match in re.finditer(_simple(name, rb"[^\"'<]*"), xmp)]


def replaced(xmp: bytes, name: bytes, new: bytes, *, old: bytes = rb"[^\"'<]*") -> bytes:
    return re.sub(_simple(name, old), lambda match: match[1] + new, xmp)


def without_attachments(xmp: bytes) -> bytes:
    """Remove what promises a motion clip or a gain map."""
    xmp = re.sub(rb"<(%s)\b.*?</\1>" % _MOTION_AND_GAIN_MAP, b"", xmp, flags=re.DOTALL)
    return re.sub(rb"\s%s=([\"']).*?\1" % _MOTION_AND_GAIN_MAP, b"", xmp)


def _simple(name: bytes, value: bytes) -> bytes:
    return rb"([\s<](?:%s)(?:=[\"']|>))(%s)(?=[\"'<])" % (name, value)
