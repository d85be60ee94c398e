"""The nested boxes that MP4, MOV, HEIF and JPEG XL files are made of (ISO/IEC 14496-12)."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple

# Only these are opened. All others stay bytes, and are copied without being understood.
_PARENTS = frozenset({b"moov", b"trak", b"mdia", b"minf", b"stbl"})


class Span(NamedTuple):
    kind: bytes
    start: int
    body: int
    end: int


@dataclass
class Box:
    kind: bytes
    body: bytes = b""
    children: list["Box"] = field(default_factory=list)

    def __bytes__(self) -> bytes:
        content = self.body + b"".join(map(bytes, self.children))
        return (8 + len(content)).to_bytes(4) + self.kind + content

    def __contains__(self, kind: bytes) -> bool:
        return bool(self.all(kind))

    def all(self, *kinds: bytes) -> list["Box"]:
        return [child for child in self.children if child.kind in kinds]

    def find(self, *path: bytes) -> "Box":
        """Raises `IndexError` if there is none."""
        return self.all(path[0])[0].find(*path[1:]) if path else self

    def adopt(self, boxes: list["Box"]) -> None:
        """Add the boxes in place of any of their kinds."""
        kinds = {box.kind for box in boxes}
        self.children = [child for child in self.children if child.kind not in kinds] + boxes

    def opened(self, own_bytes: int) -> "Box":
        """Split off the children that follow the box's own fields, in place."""
        if not self.children:
            self.body, self.children = self.body[:own_bytes], parse_boxes(self.body[own_bytes:])
        return self


def spans(file: BinaryIO) -> Iterator[Span]:
    """Where the file's outermost boxes lie, up to the first thing that is not a box."""
    start, length = 0, file.seek(0, io.SEEK_END)
    while start + 8 <= length:
        file.seek(start)
        header = file.read(16)
        size = int.from_bytes(header[:4])
        size, body = (int.from_bytes(header[8:]), start + 16) if size == 1 else (size or length - start, start + 8)
        if not body <= start + size <= length:
            return
        yield Span(header[4:8], start, body, start + size)
        start += size


def read_box(file: BinaryIO, span: Span) -> Box:
    file.seek(span.body)
    box = Box(span.kind, file.read(span.end - span.body))
    return box.opened(0) if box.kind in _PARENTS else box


def parse_boxes(data: bytes) -> list[Box]:
    file = io.BytesIO(data)
    return [read_box(file, span) for span in spans(file)]
