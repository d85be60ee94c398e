import struct
import zlib
from dataclasses import replace

import imagecodecs
import numpy as np
import pytest
import tifffile
import torch
from PIL import ExifTags, Image, ImageOps, PngImagePlugin

from uie_lightning.data.image_files import read_rgb, write_png
from uie_lightning.errors import UserError
from uie_lightning.media.photo import Photo
from uie_lightning.media.photo_reader import read_photo
from uie_lightning.media.photo_writer import write_photo
from uie_lightning.media.profiles import from_srgb, to_srgb

PIXELS = np.random.default_rng(0).integers(0, 256, (10, 14, 3), np.uint8)
DEEP = np.random.default_rng(1).integers(0, 65536, (10, 14, 4), np.uint16)
ADOBE_RGB = imagecodecs.cms_profile("adobergb")


def camera_tags(orientation=1):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    exif[ExifTags.Base.Model] = "TG-6"
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: "2024:05:06 07:08:09"}
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "S"}
    return exif.tobytes()


def assert_camera_tags(exif):
    assert exif[ExifTags.Base.Model] == "TG-6"
    assert exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] == "2024:05:06 07:08:09"
    assert exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] == "S"


def copy(path):
    target = path.with_stem("copy")
    write_photo(read_photo(path), target)
    return target


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["png", "tif", "webp"])
def test_orientation_is_applied_on_reading_and_restored_on_writing(tmp_path, suffix, orientation):
    path, image = tmp_path / f"a.{suffix}", Image.fromarray(PIXELS)
    image.save(path, exif=camera_tags(orientation), lossless=True)
    image.getexif()[ExifTags.Base.Orientation] = orientation
    upright = np.array(ImageOps.exif_transpose(image))
    assert np.array_equal(read_photo(path).pixels, upright)
    again = read_photo(copy(path))
    assert again.orientation == orientation
    assert np.array_equal(again.pixels, upright)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
def test_metadata_survives(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(PIXELS).save(path, exif=camera_tags(), icc_profile=ADOBE_RGB, dpi=(300, 300))
    write_photo(replace(read_photo(path), xmp=b"<x:xmpmeta/>"), path)
    with Image.open(copy(path)) as image:
        assert_camera_tags(image.getexif())
        assert image.info["icc_profile"] == ADOBE_RGB
        assert image.info["xmp"] == b"<x:xmpmeta/>"
        assert suffix == "webp" or image.info["dpi"] == pytest.approx((300, 300), abs=0.01)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_16_bit_png_survives_exactly(tmp_path, channels):
    samples = DEEP[..., :channels].squeeze().copy()
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(samples))
    assert np.array_equal(imagecodecs.png_decode(copy(tmp_path / "a.png").read_bytes()), samples)


@pytest.mark.parametrize(
    "options", [{}, {"compression": "lzw"}, {"byteorder": ">"}, {"planarconfig": "separate"}, {"tile": (16, 16)}]
)
@pytest.mark.parametrize("channels", [3, 4])
def test_16_bit_tiff_is_read_upright_and_survives_exactly(tmp_path, options, channels):
    path, samples = tmp_path / "a.tif", DEEP[..., :channels]
    stored = samples.transpose(2, 0, 1) if "planarconfig" in options else samples
    tifffile.imwrite(path, stored, photometric="rgb", extratags=[(274, "H", 1, 6)], **options)
    assert np.array_equal(read_rgb(path).permute(1, 2, 0), np.rint(np.rot90(samples[..., :3], -1) / 257))
    assert np.array_equal(tifffile.imread(copy(path)), samples)


@pytest.mark.parametrize(("mode", "suffix"), [("1", "png"), ("L", "jpg"), ("LA", "png"), ("P", "png"), ("CMYK", "jpg")])
def test_any_mode_is_read_as_rgb(tmp_path, mode, suffix):
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(PIXELS).convert(mode).save(path)
    with Image.open(path) as image:
        assert np.array_equal(read_rgb(path).permute(1, 2, 0), image.convert("RGB"))
    assert read_photo(copy(path)).grey == (mode in ("1", "L", "LA"))


@pytest.mark.parametrize("options", [{}, {"subsampling": 0}, {"keep_rgb": True}])
@pytest.mark.parametrize("trailer", [b"", b"maker's data"])
def test_jpegs_are_read_and_written_as_pillow_would(tmp_path, options, trailer):
    path = tmp_path / "a.jpg"
    Image.fromarray(PIXELS).save(path, **options)
    path.write_bytes(path.read_bytes() + trailer)
    with Image.open(path) as image:
        assert np.array_equal(read_photo(path).pixels, image)
        image.save(tmp_path / "b.jpg", quality=95)
    assert torch.equal(read_rgb(copy(path)), read_rgb(tmp_path / "b.jpg"))


def test_a_png_with_its_tags_as_text_keeps_its_orientation(tmp_path):
    text = PngImagePlugin.PngInfo()
    text.add_text("Raw profile type exif", f"\nexif\n0\n{camera_tags(6).hex()}")
    Image.fromarray(PIXELS).save(tmp_path / "a.png", pnginfo=text)
    assert np.array_equal(read_photo(copy(tmp_path / "a.png")).pixels, np.rot90(PIXELS, -1))


def test_damaged_tags_do_not_cost_the_photo(tmp_path):
    Image.fromarray(PIXELS).save(tmp_path / "a.jpg", exif=b"Exif\0\0not tags at all")
    assert read_photo(copy(tmp_path / "a.jpg")).pixels.shape == PIXELS.shape


def test_progressive_and_multi_picture_jpegs_are_read_by_content(tmp_path):
    image = Image.fromarray(PIXELS)
    image.save(tmp_path / "a.png", "JPEG", progressive=True)
    image.save(tmp_path / "b.JPG", "MPO", save_all=True, append_images=[ImageOps.invert(image)])
    assert read_photo(tmp_path / "a.png").format == read_photo(tmp_path / "b.JPG").format == "JPEG"
    assert torch.equal(read_rgb(tmp_path / "a.png"), read_rgb(tmp_path / "b.JPG"))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_wide_gamut_is_converted(dtype):
    scale = np.iinfo(dtype).max // 255
    green = np.array([[[0, 255, 0]]], dtype) * scale
    assert from_srgb(green, ADOBE_RGB)[0, 0] / scale == pytest.approx([144, 255, 60], abs=1.5)
    assert to_srgb(green, imagecodecs.cms_profile("srgb")) is green


def test_read_rgb_converts_to_srgb_and_resizes(tmp_path):
    Image.new("RGB", (5, 3), (150, 100, 50)).save(tmp_path / "a.png", icc_profile=ADOBE_RGB)
    image = read_rgb(tmp_path / "a.png", size=8)
    assert image.shape == (3, 8, 8)
    assert image[0].min() > 160
    write_png(image, tmp_path / "b.png")
    assert torch.equal(read_rgb(tmp_path / "b.png"), image)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_heic_keeps_depth_tags_and_looks_upright(tmp_path, dtype):
    pytest.importorskip("pillow_heif")
    pixels = np.zeros((64, 96, 3), dtype)
    pixels[:32] = np.iinfo(dtype).max // 2
    write_photo(Photo(pixels=pixels, format="HEIF", orientation=6, exif=camera_tags(6)), tmp_path / "a.heic")
    photo = read_photo(copy(tmp_path / "a.heic"))
    assert photo.pixels.dtype == dtype
    assert np.abs(photo.pixels / np.iinfo(dtype).max - pixels / np.iinfo(dtype).max).mean() < 0.01
    exif = Image.Exif()
    exif.load(photo.exif)
    assert_camera_tags(exif)


def write_huge_png_header(path):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", 90_000, 90_000, 8, 2, 0, 0, 0))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"))


def write_truncated_jpeg(path):
    Image.fromarray(PIXELS).resize((200, 200)).save(path, "JPEG")
    path.write_bytes(path.read_bytes()[:1500])


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.touch(), "not an image"),
        (write_truncated_jpeg, "truncated"),
        (write_huge_png_header, "above the limit"),
        (lambda path: tifffile.imwrite(path, np.zeros((8, 8), np.float32)), "floating-point"),
        (lambda path: tifffile.imwrite(path, np.zeros((2, 8, 8), np.uint8)), "several pages"),
    ],
)
def test_bad_files_get_one_line(tmp_path, write, cause):
    write(tmp_path / "bad.tif")
    with pytest.raises(UserError, match=rf"\A.*bad\.tif: .*{cause}.*\Z"):
        read_rgb(tmp_path / "bad.tif")
