"""What a photo holds besides its pixels survives, or is named."""

import io
import struct
from dataclasses import replace

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image, IptcImagePlugin, PngImagePlugin

from uie_lightning.media import xmp
from uie_lightning.media.photo_reader import read_photo
from uie_lightning.media.photo_writer import write_photo
from uie_lightning.media.profiles import srgb_profile, to_srgb

KEYWORD = b"\x1c\x02\x19\x00\x07grouper"


def inverted_copy(path):
    photo = read_photo(path)
    write_photo(replace(photo, pixels=~photo.pixels), path.with_stem("copy"))
    return path.with_stem("copy")


def jpeg(pixels, **options):
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", **options)
    return file.getvalue()


def with_segments(data, *segments):
    return (
        data[:2] + b"".join(struct.pack(">BBH", 255, code, len(body) + 2) + body for code, body in segments) + data[2:]
    )


def test_a_jpeg_keeps_iptc_its_comment_and_tags_of_any_length(tmp_path, reef):
    exif = Image.Exif()
    exif[ExifTags.Base.ImageDescription] = "reef " * 20_000
    tags, photoshop = exif.tobytes()[6:], b"Photoshop 3.0\08BIM\4\4\0\0" + len(KEYWORD).to_bytes(4) + KEYWORD
    parts = [(0xE1, b"Exif\0\0" + part) for part in (tags[:60_000], tags[60_000:])]
    more_xmp = b"http://ns.adobe.com/xmp/extension/\0" + bytes(40)
    data = jpeg(reef(), comment=b"site 4")
    (tmp_path / "a.jpg").write_bytes(with_segments(data, *parts, (0xED, photoshop), (0xE1, more_xmp), (0xEB, b"JP")))
    assert "content credentials" in read_photo(tmp_path / "a.jpg").losses[0]
    with Image.open(inverted_copy(tmp_path / "a.jpg")) as image:
        assert image.getexif()[ExifTags.Base.ImageDescription] == "reef " * 20_000
        assert IptcImagePlugin.getiptcinfo(image)[2, 25] == b"grouper" and image.info["comment"] == b"site 4"
        assert ("APP1", more_xmp) in image.applist and "APP11" not in image.app


def test_the_thumbnail_shows_the_new_picture(tmp_path, reef):
    small = jpeg(reef()[::2, ::2], quality=90)
    links = struct.pack("<HHHIIHHIII", 2, 513, 4, 1, 44, 514, 4, 1, len(small), 0)
    exif = b"Exif\0\0II*\0" + struct.pack("<IHI", 8, 0, 14) + links + small
    (tmp_path / "a.jpg").write_bytes(jpeg(reef(), exif=exif))
    written = read_photo(inverted_copy(tmp_path / "a.jpg")).exif
    assert len(written) == len(exif) and written[:50] == exif[:50]
    assert np.abs(imagecodecs.jpeg8_decode(written[50:]).astype(int) - ~reef()[::2, ::2]).mean() < 5


def test_a_gain_map_is_still_found_by_an_hdr_decoder(tmp_path, reef):
    light = np.dstack([reef(128, 96) / 60, np.ones((96, 128))]).astype(np.float16)
    (tmp_path / "a.jpg").write_bytes(imagecodecs.ultrahdr_encode(light))
    photo = read_photo(tmp_path / "a.jpg")
    write_photo(photo, tmp_path / "b.jpg", quality=100)
    before, after = (imagecodecs.ultrahdr_decode((tmp_path / name).read_bytes()) for name in ("a.jpg", "b.jpg"))
    assert not photo.losses and after.max() > 2 and np.abs(after - before).mean() < 0.03


@pytest.mark.parametrize("is_preview", [False, True])
def test_the_index_of_further_pictures_stays_true(tmp_path, reef, is_preview):
    path = tmp_path / "a.jpg"
    Image.fromarray(reef()).save(path, "MPO", save_all=True, append_images=[Image.fromarray(reef())], quality=80)
    if is_preview:
        data = bytearray(path.read_bytes())
        second_entry = data.index(struct.pack("<II", 0x30000, data.index(b"\xff\xd9") + 2)) + 16
        data[second_entry : second_entry + 4] = b"\1\0\1\0"
        path.write_bytes(data)
    assert bool(read_photo(path).losses) != is_preview
    with Image.open(inverted_copy(path)) as image:
        image.seek(1)
        assert np.abs(np.array(image, int) - (~reef() if is_preview else reef())).mean() < 5


def test_a_png_keeps_its_text(tmp_path, reef):
    text = PngImagePlugin.PngInfo()
    text.add_text("Description", "珊瑚")
    Image.fromarray(reef()).save(tmp_path / "a.png", pnginfo=text)
    with Image.open(inverted_copy(tmp_path / "a.png")) as image:
        assert image.text == {"Description": "珊瑚"}


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_tiff_keeps_its_place_keywords_and_data_channel(tmp_path, reef, dtype):
    samples = np.dstack([reef(), reef(seed=1)[..., 0]]).astype(dtype)
    tags = [
        (33922, "d", 6, (0, 0, 0, 5e5, 4e6, 0)),
        (33723, "I", 3, struct.unpack(">3I", KEYWORD)),
        (37724, 7, 4, b"8BIM"),
    ]
    options = {"extrasamples": [0], "byteorder": ">", "description": "Récif".encode(), "metadata": None}
    tifffile.imwrite(tmp_path / "a.tif", samples, photometric="rgb", extratags=tags, **options)
    assert read_photo(tmp_path / "a.tif").losses == ("not kept: Photoshop's layers",)
    with tifffile.TiffFile(inverted_copy(tmp_path / "a.tif")) as file:
        page = file.pages[0]
        assert (page.extrasamples, page.description, page.tags[33723].value) == ((0,), "Récif", KEYWORD)
        assert page.tags[33922].value[3:5] == (5e5, 4e6) and np.array_equal(page.asarray()[..., 3], samples[..., 3])


def test_a_tiff_whose_directories_form_a_circle_is_read(tmp_path, reef):
    Image.fromarray(reef()).save(tmp_path / "a.tif")
    data = bytearray((tmp_path / "a.tif").read_bytes())
    link = 10 + 12 * data[8]
    data[link : link + 4] = data[4:8]
    (tmp_path / "a.tif").write_bytes(data)
    photo = read_photo(tmp_path / "a.tif")
    assert np.array_equal(photo.pixels, reef()) and "damaged" in photo.losses[0]


def one_way_profile():
    """An input profile with only an A2B table, which takes a neutral to Lab's lightness."""
    corners = b"".join(bytes([85 * bin(corner).count("1"), 128, 128]) for corner in range(8))
    matrix, ramps = (65536 * np.eye(3)).astype(">i4").tobytes(), bytes(range(256)) * 3
    table = b"mft1" + bytes(4) + bytes([3, 3, 2, 0]) + matrix + ramps + corners + ramps
    header = (144 + len(table)).to_bytes(4) + bytes(4) + b"\2\x10\0\0scnrRGB Lab " + srgb_profile()[24:128]
    return header + struct.pack(">I4sII", 1, b"A2B0", 144, len(table)) + table


def test_a_profile_that_cannot_be_written_to_gives_srgb(uie, tmp_path, reef):
    Image.fromarray(reef()).save(tmp_path / "a.png", icc_profile=one_way_profile())
    result = uie("enhance", tmp_path / "a.png", "-o", tmp_path / "out", "--strength", 0.01)
    assert result.exit_code == 0 and "not kept: the colour profile" in result.output
    photo = read_photo(tmp_path / "out/a.png")
    assert np.abs(to_srgb(photo.pixels, photo.profile).astype(int) - to_srgb(reef(), one_way_profile())).max() <= 2


def test_promises_of_attachments_go_and_all_else_stays():
    directory = b"<Container:Directory><rdf:Seq/></Container:Directory>"
    packet = b'<d GCamera:MotionPhoto="1" hdrgm:Version="1.0" xmp:Rating="5">%s<dc:title>x</dc:title></d>' % directory
    assert xmp.without_attachments(packet) == b'<d xmp:Rating="5"><dc:title>x</dc:title></d>'
