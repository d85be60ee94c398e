import csv
import json
import shutil

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from typer.testing import CliRunner

from uie_lightning.audit.neighbours import indexed_pairs
from uie_lightning.audit.overlaps import collect_sets
from uie_lightning.bench.auditing import auditing_rows, generated_fingerprints, generated_vectors
from uie_lightning.cli.commands import app
from uie_lightning.data import scenes
from uie_lightning.data.image_files import write_png
from uie_lightning.errors import UserError
from uie_lightning.imaging.fingerprint import are_same_picture, match_fingerprints


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """A panning clip and two other scenes, one of which is copied into a second set. The network is untrained."""
    create = timm.create_model
    monkeypatch.setattr(timm, "create_model", lambda name, pretrained, **options: create("test_resnet", **options))
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)
    textures = torch.nn.functional.interpolate(60 * torch.rand(3, 3, 12, 24), scale_factor=8, mode="bilinear")
    clip, green, red = (textures + 150 * torch.eye(3).flip(0)[..., None, None]).byte()
    for frame in range(3):
        write_png(clip[..., 20 * frame : 20 * frame + 128], tmp_path / f"a/frame{frame}.png")
    write_png(green, tmp_path / "a/green.png")
    write_png(red, tmp_path / "a/red.png")
    (tmp_path / "b").mkdir()
    Image.open(tmp_path / "a/red.png").resize((150, 80)).save(tmp_path / "b/=copy.jpg", quality=95)
    return tmp_path


def audit(arguments):
    return CliRunner().invoke(app, ["audit", *arguments.split()])


def overlaps(folder):
    listed = json.loads((folder / "audit.json").read_text())["overlaps"]
    return {(row["set"], row["other"]): (row["duplicates"], row["same_scene"]) for row in listed}


def test_scene_groups_do_not_depend_on_file_order(folders):
    paths = sorted(folders.glob("*/*"))
    assert scenes.scene_groups(paths) == scenes.scene_groups(paths[::-1])[::-1] == [0, 0, 0, 1, 2, 2]


def test_similar_pairs_are_found_across_blocks_of_rows():
    vectors = torch.eye(1100)
    vectors[1050] = vectors[1099] = vectors[3]
    assert scenes.similar_pairs(vectors, 0.9).tolist() == [[3, 1050], [3, 1099], [1050, 1099]]


def test_audit_tells_duplicates_from_frames_and_replaces_its_own_sheets(folders):
    assert audit("a b -o out").exit_code == 0
    assert overlaps(folders / "out") == {("a", "a"): (0, 3), ("a", "b"): (1, 1), ("b", "a"): (1, 1), ("b", "b"): (0, 0)}
    with (folders / "out/groups.csv").open() as file:
        rows = [(row["group"], bool(row["duplicate"])) for row in csv.DictReader(file)]
    assert rows == [("1", True)] * 2 + [("2", False)] * 3
    with Image.open(folders / "out/sheet-001.png") as sheet:
        assert sheet.getpixel((0, 0)) == (255, 32, 32)
    assert audit("b -o out").exit_code == 0
    assert not list(folders.glob("out/*.png"))


@pytest.mark.parametrize("split", ["run", "run/split.json", "test.txt"])
def test_audit_across_a_split(folders, split):
    parts = {"train": ["frame0.png", "frame1.png"], "val": ["red.png"], "test": ["frame2.png", "green.png"]}
    (folders / "run").mkdir()
    (folders / "run/split.json").write_text(json.dumps(parts))
    (folders / "test.txt").write_text("frame2\ngreen.png\n")
    assert audit(f"a b --split {split} -o out").exit_code == 0
    assert overlaps(folders / "out")["test", "train"] == (0, 1)
    assert isinstance(audit(f"b --split {split} -o out").exception, UserError)


def test_folders_of_one_name_stay_apart(folders):
    shutil.copytree(folders / "a", folders / "other/a")
    assert set(collect_sets([folders / "a", folders / "other/a"]).values()) == {"a", "other/a"}


@pytest.mark.parametrize("arguments", ["a -o a/audit", "a -o b", "absent", "a --split absent.json"])
def test_bad_arguments_change_nothing(folders, arguments):
    before = sorted(folders.rglob("*"))
    assert isinstance(audit(arguments).exception, UserError)
    assert sorted(folders.rglob("*")) == before


def test_lsui_clips_are_grouped_and_other_photos_are_not(shared_data):
    stems = [1042, 1074, 1107, 1974, 1977, 1985, 1986, 1990, 2043, 2071, 3053, 4054]
    labels = scenes.scene_groups([shared_data / f"LSUI/input/{stem}.jpg" for stem in stems])
    assert labels == [0, 0, 0, 1, 1, 1, 2, 2, 3, 4, 5, 6]


def test_the_index_gives_the_exact_searchs_groups_and_no_false_pair():
    vectors = generated_vectors(513, dimensions=512)
    exact, indexed = scenes.similar_pairs(vectors, 0.86), indexed_pairs(vectors, 0.86)
    assert len(exact) > 200 and set(map(tuple, indexed)) <= set(map(tuple, exact))
    assert scenes.linked_groups(513, indexed) == scenes.linked_groups(513, exact)


def test_hashes_are_matched_exactly_as_by_comparing_every_pair():
    hashes = generated_fingerprints(700)
    hashes += [hashes[0]] * 3 + ["00" * 32, "0001" * 16, "0001" * 15 + "0003"]
    same = np.array([[are_same_picture(first, second) for second in hashes] for first in hashes])
    assert same[-3:, -3].tolist() == [True, True, False] and same.sum() > len(hashes) + 100
    assert match_fingerprints(hashes[300:], hashes[:300]) == same[300:, :300].any(1).tolist()
    assert match_fingerprints(hashes[-2:], hashes[-3:-2]) == [True, False]
    assert match_fingerprints(hashes[:2], []) == [False, False] and match_fingerprints([], hashes) == []
    groups = scenes.linked_groups(len(hashes), scenes.duplicate_pairs(hashes))
    assert groups == scenes.linked_groups(len(hashes), np.argwhere(same))


def test_the_benchmark_gives_each_searchs_recall():
    assert [(row["recall"], row["pairs"] > 0) for row in auditing_rows([200])] == [(1, True)] * 2
