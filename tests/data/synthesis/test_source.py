import csv
import shutil

import numpy as np
import pytest
import torch
import yaml
from PIL import Image
from typer.testing import CliRunner

from uie_lightning.cli.commands import app
from uie_lightning.configs import CONFIG_FOLDER
from uie_lightning.data.batches import as_images, collate
from uie_lightning.data.datamodule import EnhancementDataModule
from uie_lightning.data.image_files import read_rgb
from uie_lightning.data.synthesis.rgbd import find_scenes
from uie_lightning.data.synthesis.source import SyntheticSource
from uie_lightning.errors import UserError

PAPER = yaml.safe_load((CONFIG_FOLDER / "water/paper.yaml").read_text())
MILLIMETRES = np.tile(np.linspace(1000, 9000, 5).astype(np.uint16), (4, 1))


def sun_scene(folder, millimetres=MILLIMETRES, measured=MILLIMETRES):
    for part in ("image", "depth", "depth_bfx"):
        (folder / part).mkdir(parents=True)
    Image.new("RGB", (5, 4), (200, 100, 50)).save(folder / "image/0001.png")
    for part, depth in (("depth_bfx", millimetres), ("depth", measured)):
        Image.fromarray((depth << 3) | (depth >> 13)).save(folder / part / "0001_abs.png")


def test_sun_depth_is_unrotated_and_spans_the_range(tmp_path):
    sun_scene(tmp_path / "kv1/a")
    source = SyntheticSource(root=tmp_path, water=PAPER)
    batch = as_images(collate([source.load("kv1/a", 2, None, training=False)]))
    torch.testing.assert_close(batch["distance"][0, 0, 0], torch.linspace(0.5, 15, 5))
    assert round(255 * batch["input"][0, 0, 0, 0].item()) == round(200 * 0.67**0.5 + 255 * 0.15 * (1 - 0.67**0.5))


def test_flawed_depth_maps_are_left_out_and_counted(tmp_path):
    sun_scene(tmp_path / "good")
    sun_scene(tmp_path / "holes", measured=MILLIMETRES * (MILLIMETRES > 4000))
    sun_scene(tmp_path / "constant", millimetres=np.full_like(MILLIMETRES, 7))
    sun_scene(tmp_path / "broken")
    (tmp_path / "broken/depth_bfx/0001_abs.png").write_text("?")
    source = SyntheticSource(root=tmp_path, water=PAPER)
    assert (list(source.files), source.notes) == (["good"], {"flawed_depth_maps": 3})


def test_only_training_water_varies(tmp_path):
    sun_scene(tmp_path / "a")
    source = SyntheticSource(root=tmp_path, water=PAPER)
    for training, kinds in ((False, 1), (True, 5)):
        samples = [source.load("a", 0, None, training=training) for _ in range(5)]
        assert len({sample.coefficients["background"][0] for sample in samples}) == kinds


def test_real_scenes_load_without_nyus_white_frame(shared_data):
    assert len(find_scenes(shared_data / "SUNRGBD")) == 2
    picture, depth = find_scenes(shared_data / "NYU")["0"].load(64)
    assert max(edge.mean() for edge in (picture[:, 0], picture[:, -1], picture[..., 0])) < 230
    assert (depth.min(), depth.max()) == (0, 1)


def test_synthesize_writes_pairs_that_its_parameters_explain(tmp_path):
    sun_scene(tmp_path / "scenes/a")
    command = ["synthesize", str(tmp_path / "scenes"), "-o", str(tmp_path / "out"), "--water", "jerlov", "--size", "0"]
    assert CliRunner().invoke(app, command).exit_code == 0
    rows = list(csv.DictReader((tmp_path / "out/parameters.csv").read_text().splitlines()))
    assert len(rows) == 10
    for row in rows:
        remaining = float(row["residual_energy_blue"]) ** 15
        expected = 50 * remaining + 255 * float(row["background_blue"]) * (1 - remaining)
        assert read_rgb(tmp_path / "out/input" / row["name"])[2, 0, -1].item() == pytest.approx(expected, abs=0.51)
    assert "not empty" in str(CliRunner().invoke(app, command).exception)


def test_malformed_water_is_named(tmp_path):
    sun_scene(tmp_path / "a")
    with pytest.raises(UserError, match="murky"):
        SyntheticSource(root=tmp_path, water={"murky": {"residual_energy": [[2, 1, 1], [2, 1, 1]]}})


def test_nyus_matlab_file_and_its_folders_are_found_at_any_depth(tmp_path):
    h5py = pytest.importorskip("h5py")
    pictures = np.random.default_rng(0).integers(0, 256, (2, 4, 5, 3), np.uint8)
    official = tmp_path / "NYU/download/nyu_depth_v2_labeled.mat"
    official.parent.mkdir(parents=True)
    with h5py.File(official, "w", userblock_size=512) as file:
        file["images"], file["depths"] = pictures.transpose(0, 3, 2, 1), [MILLIMETRES.T.astype("f4") / 1000] * 2
    scenes = find_scenes(tmp_path / "NYU")
    picture, depth = scenes["1"].load(None)
    assert (picture.transpose(1, 2, 0) == pictures[1]).all() and depth[0, 0].tolist() == [0, 0.25, 0.5, 0.75, 1]
    assert SyntheticSource(root=official, water=PAPER).name == "synthetic-nyu"

    shutil.copytree(scenes["0"].image.parents[1], tmp_path / "unpacked/NYU/NYU")
    assert list(find_scenes(tmp_path / "unpacked")) == ["0", "1"]
    official.write_bytes(official.read_bytes()[:900])
    with pytest.raises(UserError, match="not all of it"):
        find_scenes(tmp_path / "NYU")


def test_a_scenes_digest_covers_its_depth_map(tmp_path):
    sun_scene(tmp_path / "a")
    data = EnhancementDataModule(source=SyntheticSource(root=tmp_path, water=PAPER))
    before = data.digests()
    Image.fromarray(MILLIMETRES[:, ::-1].copy()).save(tmp_path / "a/depth_bfx/0001_abs.png")
    assert data.digests()["a"] != before["a"]
