"""RAW, HEIC, AVIF and JPEG XL."""

import io

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image

from uie_lightning.media.boxes import Box
from uie_lightning.media.hdr import srgb_to_linear, tone_map
from uie_lightning.media.photo import Photo, to_8_bit
from uie_lightning.media.photo_reader import read_photo
from uie_lightning.media.photo_writer import write_photo
from uie_lightning.media.profiles import to_srgb
from uie_lightning.media.raw import raw_tags

DATE = "2024:05:06 07:08:09"


def tags(**directories):
    exif = Image.Exif()
    exif.endian = "<"
    exif.update({int(ExifTags.IFD[name]): value for name, value in directories.items()})
    exif[ExifTags.Base.Model] = "TG-6"
    return exif.tobytes()[6:]


def copy(path, suffix=None):
    target = path.with_name(f"copy{suffix or path.suffix}")
    write_photo(read_photo(path), target)
    return read_photo(target)


def seen(photo):
    return to_8_bit(to_srgb(photo.pixels, photo.profile)).astype(int)


def test_raw_keeps_its_exposure_and_tags_and_gets_a_profile(tmp_path):
    pytest.importorskip("rawpy")
    packet = b'<d xmp:Rating="4" tiff:Orientation="6" crs:AlreadyApplied="False"/>'
    extra = [(272, "s", 0, "TG-6"), (274, "H", 1, 6), (700, "B", len(packet), packet)]
    extra += [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2)), (50706, "B", 4, (1, 4, 0, 0))]
    lights = []
    for peak in (2000, 32000):
        mosaic = np.tile(np.linspace(peak / 4, peak, 96).astype(np.uint16), (64, 1))
        tifffile.imwrite(tmp_path / "a.dng", mosaic, photometric="cfa", extratags=extra)
        photo = copy(tmp_path / "a.dng", ".tif")
        lights.append(srgb_to_linear(photo.pixels / 65535).mean())
    assert lights[1] / lights[0] == pytest.approx(16, rel=0.03)
    assert (photo.pixels.shape, photo.pixels.dtype, photo.orientation) == ((96, 64, 3), np.uint16, 1)
    assert photo.profile and b"TG-6" in photo.exif
    assert photo.xmp == b'<d xmp:Rating="4" tiff:Orientation="1" crs:AlreadyApplied="True"/>'


@pytest.mark.parametrize("kind", ["orf", "rw2", "raf", "cr3"])
def test_raw_that_is_no_plain_tiff_keeps_its_date_and_place(kind):
    shot, place = {ExifTags.Base.DateTimeOriginal: DATE}, {ExifTags.GPS.GPSLatitudeRef: "S"}
    block = tags(Exif=shot, GPSInfo=place)
    if kind == "raf":
        Image.new("RGB", (8, 8)).save(preview := io.BytesIO(), "JPEG", exif=b"Exif\0\0" + block)
        data = b"FUJIFILM".ljust(84) + (88).to_bytes(4) + preview.getvalue()
    elif kind == "cr3":
        data = bytes(Box(b"ftyp", b"crx ")) + bytes(Box(b"CMT1", tags()))
        for name, values in ((b"CMT2", shot), (b"CMT4", place)):
            exif = Image.Exif()
            exif.endian = "<"
            exif.update(values)
            data += bytes(Box(name, exif.tobytes()[6:]))
    else:
        data = {"orf": b"IIRO", "rw2": b"IIU\0"}[kind] + block[4:]
    exif = Image.Exif()
    exif.load(raw_tags(data).exif())
    assert (exif.get_ifd(ExifTags.IFD.Exif), exif.get_ifd(ExifTags.IFD.GPSInfo)) == (shot, place)
    assert exif[ExifTags.Base.Model] == "TG-6"


def write_coded(path, pixels, primaries, transfer):
    if path.suffix == ".avif":
        deep = pixels.astype(np.uint16) * 4
        path.write_bytes(imagecodecs.avif_encode(deep, 95, bitspersample=10, primaries=primaries, transfer=transfer))
    else:
        codes = {"color_primaries": primaries, "transfer_characteristics": transfer}
        pytest.importorskip("pillow_heif").encode(
            "RGB", pixels.shape[1::-1], pixels.tobytes(), path, quality=95, **codes
        )
    return path


@pytest.mark.parametrize("suffix", ["heic", "avif"])
def test_display_p3_named_by_code_keeps_its_colours(tmp_path, suffix):
    # sRGB's (200, 100, 50), in Display P3.
    path = write_coded(tmp_path / f"a.{suffix}", np.full((64, 64, 3), (187, 105, 62), np.uint8), 12, 13)
    for photo in (read_photo(path), copy(path)):
        assert seen(photo)[32, 32] == pytest.approx([200, 100, 50], abs=3)


@pytest.mark.parametrize("suffix", ["hif", "avif"])
def test_an_hdr_photo_is_tone_mapped_and_says_so(tmp_path, suffix):
    # PQ's reference white.
    path = write_coded(tmp_path / f"a.{suffix}", np.full((64, 64, 3), 148, np.uint8), 9, 16)
    assert "HDR (PQ)" in read_photo(path).losses[0]
    assert seen(copy(path)) == pytest.approx(209, abs=3)


@pytest.mark.parametrize("transfer", [16, 18])
def test_tone_mapping_can_be_undone_up_to_the_brightest_signal(transfer):
    tones, greys = tone_map(transfer, 9), np.linspace(6000, 63000, 500)[:, None, None]
    signal = (greys + np.random.default_rng(0).uniform(-1, 1, (500, 4, 3)) * greys / 60).astype(np.uint16)
    # In levels of 10 bits.
    assert np.abs(tones.to_hdr(tones.to_ordinary(signal), original=signal) / 64 - signal / 64).max() < 1


def test_the_other_pictures_of_a_heic_are_named(tmp_path, reef):
    heif = pytest.importorskip("pillow_heif").from_pillow(Image.fromarray(reef()))
    heif.add_from_pillow(Image.fromarray(reef(seed=1)))
    heif.save(tmp_path / "a.heic")
    assert read_photo(tmp_path / "a.heic").losses == ("not kept: 1 further picture",)


@pytest.mark.parametrize("kind", ["AVIF", "HEIF", "JXL", "JPEG in JXL"])
def test_pixels_and_tags_survive_in_a_file_no_larger_than_a_jpeg(tmp_path, reef, kind):
    if kind == "HEIF":
        pytest.importorskip("pillow_heif")
    for name in ("JPEG", kind):
        write_photo(Photo(pixels=reef(256, 192), format=name, exif=tags(), xmp=b"<x:xmpmeta/>"), tmp_path / name)
    photo = copy(tmp_path / kind)
    assert (photo.format, photo.xmp, photo.losses) == (kind, b"<x:xmpmeta/>", ()) and b"TG-6" in photo.exif
    assert np.abs(seen(photo) - reef(256, 192)).mean() < 3
    assert (tmp_path / kind).stat().st_size < 1.1 * (tmp_path / "JPEG").stat().st_size


def test_an_avif_is_read_upright(tmp_path, reef):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(reef()).save(tmp_path / "a.avif", exif=exif, quality=95)
    assert np.abs(seen(copy(tmp_path / "a.avif")) - np.rot90(reef(), -1)).mean() < 3


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_lossless_jpeg_xl_survives(tmp_path, dtype, channels):
    samples = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, (37, 50, channels), dtype).squeeze()
    (tmp_path / "a.jxl").write_bytes(imagecodecs.jpegxl_encode(samples, lossless=True))
    before, after = read_photo(tmp_path / "a.jxl"), copy(tmp_path / "a.jxl")
    assert after.pixels.dtype == dtype and np.abs(seen(before) - seen(after)).max() <= (dtype == np.uint16)


def test_lossy_16_bit_jpeg_xl_keeps_its_brightness(tmp_path, reef):
    write_photo(Photo(pixels=reef() * np.uint16(257), format="JXL"), tmp_path / "a.jxl")
    assert np.abs(seen(read_photo(tmp_path / "a.jxl")) - reef()).mean() < 2


@pytest.mark.parametrize(("suffix", "cause"), [("gpr", "convert it to DNG"), ("insv", "360°"), ("360", "360°")])
def test_what_cannot_be_corrected_fails_with_its_cause(uie, tmp_path, reef, suffix, cause):
    (tmp_path / f"a.{suffix}").write_bytes(b"camera data")
    for name in ("b.jfif", "c.gif"):
        Image.fromarray(reef()).save(tmp_path / name)
    result = uie("enhance", tmp_path, "-o", tmp_path / "out")
    assert result.exit_code == 1 and cause in result.output
    assert sorted(path.name for path in (tmp_path / "out").glob("[!.]*")) == ["b.jfif", "c.gif"]
