"""Carrying an MP4 or MOV file's tags and data tracks over to its re-encoded copy, byte for byte.

FFmpeg writes only the tags and tracks that it understands, and cameras record many that it does not.
"""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from uie_lightning.media.boxes import Box, Span, read_box, spans

_TAGS = (b"udta", b"meta", b"uuid")
_TRACK_TAGS = (*_TAGS, b"tapt", b"tref")
# Projection, stereo layout, field of view, clean aperture, log curve and ambisonic layout.
_DESCRIPTIONS = (b"sv3d", b"st3d", b"vexu", b"hfov", b"clap", b"logs", b"SA3D")
_HDR_DESCRIPTIONS = (b"mdcv", b"amve")
_STRUCTURE = (
    b"ftyp",
    b"moov",
    b"mdat",
    b"free",
    b"skip",
    b"wide",
    b"mvhd",
    b"iods",
    b"trak",
    b"tkhd",
    b"edts",
    b"mdia",
)
_TABLES = (b"mdia", b"minf", b"stbl")
_BLOCK = 1 << 22


class Movie:
    """The index and tags of a source file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            outer = list(spans(file))
            read = Box(b"", children=[read_box(file, span) for span in outer if span.kind in (b"moov", *_TAGS)])
            self._has_trailer = file.seek(0, io.SEEK_END) - outer[-1].end >= 8
        self._moov, self._beside = read.find(b"moov"), read.all(*_TAGS)
        self._tracks = {_number(track.find(b"tkhd")): track for track in self._moov.all(b"trak")}
        self._outer_kinds = [span.kind for span in outer]
        self.timescale = _number(self._moov.find(b"mvhd"))
        self._chunks = {number: _chunks(track) for number, track in self._tracks.items() if _handler(track) != b"vide"}

    @classmethod
    def read(cls, path: Path) -> "Movie | None":
        """None for a file in fragments, whose index is spread through it, or one with an unusual index."""
        try:
            movie = cls(path)
        except (IndexError, ValueError):
            return None
        return None if b"mvex" in movie._moov else movie

    def can_carry(self, track: int) -> bool:
        return track in self._chunks

    def carry_over(self, target: Path, written: Sequence[int], *, hdr: bool) -> list[str]:
        """Complete `target`, whose tracks were made from those numbered `written`. Returns what was not kept.

        Its index moves to the front, so that the clip can play before all of it has arrived.
        """
        with target.open("r+b") as file, self._path.open("rb") as source:
            first, *_, last = spans(file)
            moov = read_box(file, last)
            tracks = dict(zip(written, moov.all(b"trak"), strict=True))
            carried = {number: self._tracks[number] for number in self._chunks if number not in tracks}
            losses = self._unknown_parts(written)
            for number, track in tracks.items():
                losses += _label(track, self._tracks[number], hdr=hdr)
            offsets = {number: _offsets(track) for number, track in tracks.items()}
            file.truncate(file.seek(last.start))
            offsets |= {number: _append_chunks(file, source, *self._chunks[number]) for number in carried}
            tracks |= carried
            for track in tracks.values():
                _drop_dead_references(track, list(tracks))
            moov.adopt([tracks[number] for number in self._tracks if number in tracks] + self._moov.all(*_TAGS))
            header = moov.find(b"mvhd")
            header.body = header.body[:-4] + (max(tracks) + 1).to_bytes(4)
            for box in self._beside:
                losses += _drop_items(box)
                file.write(bytes(box))
            _put_first(file, first, moov, [(tracks[number], places) for number, places in offsets.items()])
        return losses

    def _unknown_parts(self, written: Sequence[int]) -> list[str]:
        parents = [self._moov, *(self._tracks[number] for number in written)]
        kinds = {*self._outer_kinds, *(child.kind for parent in parents for child in parent.children)}
        unknown = [f"the box {kind.decode('latin-1')!a}" for kind in sorted(kinds - {*_STRUCTURE, *_TRACK_TAGS})]
        return unknown + ["data appended to the file"] * self._has_trailer


def _label(track: Box, old: Box, *, hdr: bool) -> list[str]:
    """Give a re-encoded track the number and tags of the old one."""
    header = track.find(b"tkhd")
    at = _number_at(header)
    header.body = header.body[:at] + _number(old.find(b"tkhd")).to_bytes(4) + header.body[at + 4 :]
    track.adopt(old.all(*_TRACK_TAGS))
    media, old_media = track.find(b"mdia"), old.find(b"mdia")
    media.find(b"hdlr").body = old_media.find(b"hdlr").body
    # The last field but one is the language, of which FFmpeg knows only some for MOV.
    media.find(b"mdhd").body = media.find(b"mdhd").body[:-4] + old_media.find(b"mdhd").body[-4:]
    description, losses = _description(old), []
    if b"lhvC" in description:
        # FFmpeg decodes one of the two views, so the copy must not promise both.
        losses.append("the second eye's view and the stereo tags of spatial video")
        for views in description.all(b"vexu"):
            views.children = [child for child in views.opened(0).children if child.kind != b"eyes"]
    kept = description.all(*_DESCRIPTIONS, *_HDR_DESCRIPTIONS * hdr)
    if kept := [box for box in kept if box.body or box.children]:
        _description(track).adopt(kept)
    return losses


def _description(track: Box) -> Box:
    entry = track.find(*_TABLES, b"stsd").opened(8).children[0]
    sound_fields = {1: 44, 2: 64}.get(int.from_bytes(entry.body[8:10]), 28)
    return entry.opened(78 if _handler(track) == b"vide" else sound_fields)


def _drop_dead_references(track: Box, numbers: list[int]) -> None:
    for references in track.all(b"tref"):
        for reference in references.opened(0).children:
            targets = np.frombuffer(reference.body, ">u4", len(reference.body) // 4)
            reference.body = targets[np.isin(targets, numbers)].tobytes()
        references.children = [reference for reference in references.children if reference.body]


def _drop_items(box: Box) -> list[str]:
    """Sony's tags share a box with a thumbnail, which is found by its place in the file."""
    if box.kind != b"meta" or b"iloc" not in Box(box.kind, box.body).opened(4):
        return []
    box.children = box.opened(4).all(b"hdlr", b"xml ")
    return ["the thumbnail"]


def _handler(track: Box) -> bytes:
    return track.find(b"mdia", b"hdlr").body[8:12]


def _number(header: Box) -> int:
    """The field after the two dates: a track's number, or the movie's ticks in a second."""
    return int.from_bytes(header.body[_number_at(header) :][:4])


def _number_at(header: Box) -> int:
    return 20 if header.body[0] else 12


def _offsets(track: Box) -> np.ndarray:
    table = track.find(*_TABLES).all(b"stco", b"co64")[0]
    count = int.from_bytes(table.body[4:8])
    return np.frombuffer(table.body, ">u4" if table.kind == b"stco" else ">u8", count, 8).astype(np.int64)


def _chunks(track: Box) -> tuple[np.ndarray, np.ndarray]:
    """Where each run of the track's samples starts, and its length."""
    offsets, sizes, runs = _offsets(track), track.find(*_TABLES, b"stsz").body, track.find(*_TABLES, b"stsc").body
    firsts, counts, _ = np.frombuffer(runs, ">u4", 3 * int.from_bytes(runs[4:8]), 8).astype(np.int64).reshape(-1, 3).T
    samples = np.repeat(counts, np.diff(firsts, append=len(offsets) + 1))
    if common_size := int.from_bytes(sizes[4:8]):
        return offsets, samples * common_size
    ends = np.cumsum([0, *np.frombuffer(sizes, ">u4", int.from_bytes(sizes[8:12]), 12).tolist()])
    return offsets, np.diff(ends[np.cumsum(samples).clip(max=len(ends) - 1)], prepend=0)


def _append_chunks(file: BinaryIO, source: BinaryIO, offsets: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Returns their new offsets."""
    file.write((1).to_bytes(4) + b"mdat" + (16 + int(lengths.sum())).to_bytes(8))
    moved = file.tell() + np.cumsum(lengths) - lengths
    for offset, length in zip(offsets.tolist(), lengths.tolist(), strict=True):
        source.seek(offset)
        file.write(source.read(length))
    return moved


def _put_first(file: BinaryIO, first: Span, moov: Box, offsets: list[tuple[Box, np.ndarray]]) -> None:
    """Insert the index after the file's first box. The file is shifted in place, so this needs no second copy."""
    end = file.seek(0, io.SEEK_END)
    kind, dtype = (b"stco", ">u4") if end + len(bytes(moov)) < 1 << 32 else (b"co64", ">u8")

    def index(shift: int) -> bytes:
        for track, places in offsets:
            table = track.find(*_TABLES).all(b"stco", b"co64")[0]
            table.kind, table.body = kind, len(places).to_bytes(8) + (places + shift).astype(dtype).tobytes()
        return bytes(moov)

    shift = len(index(0))
    for start in reversed(range(first.end, end, _BLOCK)):
        file.seek(start)
        block = file.read(min(_BLOCK, end - start))
        file.seek(start + shift)
        file.write(block)
    file.seek(first.end)
    file.write(index(shift))
