"""JPEG XL. Its decoder hands over bare samples, so their depth and colours are read from the header here."""

from dataclasses import replace
from typing import BinaryIO, NamedTuple

import imagecodecs
import numpy as np

from uie_lightning.errors import UserError
from uie_lightning.media.boxes import Box, parse_boxes
from uie_lightning.media.hdr import srgb_to_linear
from uie_lightning.media.losses import not_kept
from uie_lightning.media.photo import EXIF_PREFIX, Photo, check_size, split_channels, widen
from uie_lightning.media.profiles import SRGB_TRANSFER, to_srgb, with_coded_colours

_STRUCTURE = (b"JXL ", b"ftyp", b"jxll", b"jxlc", b"jxlp", b"jxli", b"Exif", b"xml ")
# The header's codes for primaries, as those of ITU-T H.273. Its codes for transfer curves are the same.
_PRIMARIES = {1: 1, 9: 9, 11: 12}
_TRANSFERS = (1, 8, SRGB_TRANSFER, 16, 18)
_RATIOS = (0, 1, 12 / 10, 4 / 3, 3 / 2, 16 / 9, 5 / 4, 2)
_ADVICE = "save it as TIFF or PNG"


class Header(NamedTuple):
    width: int
    height: int
    bits: int = 8
    lossy: bool = True
    primaries: int = 1
    transfer: int = SRGB_TRANSFER


def packed_jpeg(data: bytes) -> bytes | None:
    """The JPEG that the file was packed from, with all its tags, if it was made so."""
    return bytes(imagecodecs.jpegxl_decode_jpeg(data, numthreads=1)) if b"jbrd" in _boxes(data) else None


def read_jpeg_xl(data: bytes, most_pixels: int) -> Photo:
    boxes = _boxes(data)
    header = read_header(boxes.get(b"jxlc") or boxes[b"jxlp"][4:])
    check_size(header.width, header.height, most_pixels)
    samples = imagecodecs.jpegxl_decode(data)
    exif = boxes.get(b"Exif")
    photo = split_channels(
        samples if header.bits == 8 else widen(samples, header.bits),
        format="JXL",
        exif=exif and exif[4 + int.from_bytes(exif[:4]) :],
        xmp=boxes.get(b"xml "),
        lossless=not header.lossy,
    )
    photo = with_coded_colours(photo, header.primaries, header.transfer)
    losses = [f"the box {kind.decode('latin-1')!a}" for kind in boxes if kind not in _STRUCTURE]
    losses += ["the wide gamut, as JPEG XL is written in sRGB"] * (photo.profile is not None and header.primaries != 1)
    # The encoder can label nothing else.
    return replace(
        photo, pixels=to_srgb(photo.pixels, photo.profile), profile=None, losses=photo.losses + not_kept(losses)
    )


def write_jpeg_xl(samples: np.ndarray, photo: Photo, file: BinaryIO, quality: int) -> None:
    if samples.dtype == np.uint16:  # The encoder labels 16 bits as linear light.
        linear = np.rint(65535 * srgb_to_linear(np.linspace(0, 1, 65536))).astype(np.uint16)[samples]
        if photo.alpha is not None:
            linear[..., -1] = samples[..., -1]
        samples = linear
    options = {"lossless": True} if photo.lossless else {"lossless": False, "level": min(quality, 99)}
    file.write(imagecodecs.jpegxl_encode(samples, effort=4, usecontainer=True, **options))
    if photo.exif:
        file.write(bytes(Box(b"Exif", bytes(4) + photo.exif.removeprefix(EXIF_PREFIX))))
    if photo.xmp:
        file.write(bytes(Box(b"xml ", photo.xmp)))


def read_header(stream: bytes) -> Header:
    """The fields of ISO/IEC 18181-1, in their order, as far as the colours."""
    fields = _Bits(stream[2:128])
    width, height = fields.size()
    if fields.flag():
        return Header(width, height)
    if fields.flag():
        fields.take(3)  # The decoder applies the orientation.
        if fields.flag():
            fields.size()
        if fields.flag() or fields.flag():
            raise UserError(f"JPEG XL with a preview or several frames is not supported; {_ADVICE}")
    bits = fields.depth()
    fields.flag()
    extra_channels = fields.number((0, 0), (1, 0), (2, 4), (1, 12))
    if extra_channels > 1 or (extra_channels and not fields.plain_alpha()):
        raise UserError(f"JPEG XL with channels other than plain alpha is not supported; {_ADVICE}")
    header = Header(width, height, bits, lossy=fields.flag())
    if fields.flag():
        return header
    has_profile, is_grey, is_d65 = fields.flag(), fields.code() == 1, fields.code() == 1
    primaries, has_gamma, transfer = 1 if is_grey else fields.code(), fields.flag(), fields.code()
    if has_profile or has_gamma or not is_d65 or primaries not in _PRIMARIES or transfer not in _TRANSFERS:
        raise UserError(f"JPEG XL with a colour profile of its own is not supported; {_ADVICE}")
    return header._replace(primaries=_PRIMARIES[primaries], transfer=transfer)


def _boxes(data: bytes) -> dict[bytes, bytes]:
    """The first of each kind, unpacked. A file may also be a bare picture."""
    found: dict[bytes, bytes] = {}
    for box in [Box(b"jxlc", data)] if data.startswith(b"\xff\x0a") else parse_boxes(data):
        packed = box.kind == b"brob"
        found.setdefault(
            *((box.body[:4], bytes(imagecodecs.brotli_decode(box.body[4:]))) if packed else (box.kind, box.body))
        )
    return found


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._rest = int.from_bytes(data, "little")

    def take(self, count: int) -> int:
        self._rest, value = divmod(self._rest, 1 << count)
        return value

    def flag(self) -> bool:
        return bool(self.take(1))

    def number(self, *forms: tuple[int, int]) -> int:
        """Two bits choose among four pairs of a least value and a count of further bits."""
        least, count = forms[self.take(2)]
        return least + self.take(count)

    def code(self) -> int:
        return self.number((0, 0), (1, 0), (2, 4), (18, 6))

    def size(self) -> tuple[int, int]:
        small = self.flag()

        def side() -> int:
            return 8 + 8 * self.take(5) if small else self.number((1, 9), (1, 13), (1, 18), (1, 30))

        height, ratio = side(), _RATIOS[self.take(3)]
        return int(height * ratio) if ratio else side(), height

    def depth(self) -> int:
        is_float, bits = self.flag(), self.number((8, 0), (10, 0), (12, 0), (1, 6))
        if is_float or not 8 <= bits <= 16:
            raise UserError(f"JPEG XL must hold whole numbers of 8 to 16 bits; {_ADVICE}")
        return bits

    def plain_alpha(self) -> bool:
        if self.flag():
            return True
        kind, _ = self.code(), self.depth()
        # Its type, scale and name, and whether the colours are multiplied by it.
        return not (kind or self.take(2) or self.take(2) or self.flag())
