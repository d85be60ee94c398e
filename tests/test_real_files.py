"""One picture, saved in the ways that people's cameras and programs save it, through every command."""

import shutil

import av
import imagecodecs
import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageCms

from uie_lightning.data.image_files import read_rgb

LITTER = (".DS_Store", "._clean.png", "Thumbs.db", "__MACOSX/clean.png")


@pytest.fixture(scope="module")
def folders(tmp_path_factory, reef):
    root, pixels = tmp_path_factory.mktemp("files"), reef(96, 64)
    odd, clean, picture = root / "odd", root / "clean", Image.fromarray(pixels)
    (odd / "__MACOSX").mkdir(parents=True)
    clean.mkdir()
    turned = Image.Exif()
    turned[0x0112] = 6
    picture.save(odd / "clean.png")
    picture.transpose(Image.Transpose.ROTATE_90).save(odd / "turned (1), [b].PNG", exif=turned)
    picture.convert("RGBA").save(odd / "透明.png")
    picture.convert("CMYK").save(odd / "cmyk.TIF")
    picture.save(odd / "a png.jpg", "PNG")
    picture.save(odd / "tagged.png", icc_profile=ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    (odd / "deep.png").write_bytes(imagecodecs.png_encode(pixels.astype(np.uint16) * 257))
    (odd / "link.png").symlink_to(odd / "clean.png")
    for path in odd.glob("*.*"):
        shutil.copy(odd / "clean.png", clean / f"{path.stem}.png")
    for name in LITTER:
        (odd / name).write_text("litter")
    return odd, clean


def test_scores_are_those_of_the_clean_file(uie, folders, tmp_path):
    assert uie("score", folders[0], "--csv", tmp_path / "s.csv").exit_code == 0
    scores = pd.read_csv(tmp_path / "s.csv")
    assert len(scores) == 8 and scores.uiqm.nunique() == scores.uciqe.nunique() == 1


def test_corrections_are_those_of_the_clean_file(uie, folders, tmp_path):
    assert uie("enhance", folders[0], "-o", tmp_path).exit_code == 0
    outputs = [read_rgb(path).int() for path in tmp_path.glob("[!.]*")]
    assert len(outputs) == 8 and all((output - outputs[0]).abs().max() <= 2 for output in outputs)


def test_a_photo_gets_the_same_correction_alone_as_in_a_folder(uie, folders, tmp_path):
    uie("enhance", folders[0], "-o", tmp_path / "all")
    uie("enhance", folders[0] / "clean.png", "-o", tmp_path / "one")
    difference = (read_rgb(tmp_path / "all/clean.png").int() - read_rgb(tmp_path / "one/clean.png")).abs()
    assert difference.max() <= 1 and difference.float().mean() < 0.01


def test_training_sees_the_clean_file(hydra_command, tiny, folders, tmp_path):
    def train(name, inputs):
        data = "data=paired", f"data.inputs={inputs}", f"data.references={folders[1]}", "data.split=random"
        return hydra_command("train", tmp_path / name, *data, *tiny[1:])["scores"]["uiqm"]["mean"]

    assert train("odd", folders[0]) == pytest.approx(train("clean", folders[1]))


def test_an_iphone_clip_keeps_its_hdr_sound_rotation_and_data(uie, shared_data, tmp_path):
    def contents(path):
        with av.open(str(path)) as file:
            tags = {key: value for key, value in file.metadata.items() if key.startswith("com.apple.")}
            others = [(packet.stream.index, bytes(packet)) for packet in file.demux(list(file.streams)[1:])]
        with av.open(str(path)) as file:
            frames = [(one.time, one.rotation, one.color_trc, one.color_primaries) for one in file.decode(video=0)]
        return tags, sorted(others), frames

    source = shared_data / "cameras/iphone-hlg.MOV"
    assert "not kept: Dolby Vision's frame-by-frame data\n" in uie("enhance", source, "-o", tmp_path).output
    assert contents(tmp_path / source.name) == contents(source)
