import os

import pytest
import torch

from uie_lightning.data import layouts
from uie_lightning.data.batches import as_images, collate
from uie_lightning.data.cache import load_image
from uie_lightning.data.datamodule import EnhancementDataModule
from uie_lightning.data.dataset import SampleDataset
from uie_lightning.data.image_files import read_rgb
from uie_lightning.errors import UserError


def test_uieb_with_doubled_folders(tmp_path, write_pictures):
    write_pictures(tmp_path, ["raw-890/raw-890/a.png", "reference-890/a.png", "challenging-60/challenging-60/c.png"])
    source = layouts.uieb(tmp_path)
    assert list(source.files) == ["a.png"] and source.is_subset
    assert list(layouts.c60(tmp_path).files) == ["c.png"]


def test_u45_is_read_once_with_its_thirds(tmp_path, write_pictures):
    write_pictures(tmp_path / "U45/upload/U45", ["U45/15.png", "U45/16.png", "U45/31.png", "green/15.png"])
    assert layouts.u45(tmp_path / "U45").groups == {"15.png": "green", "16.png": "blue", "31.png": "haze"}


def test_euvp_keeps_its_official_test_set(tmp_path, write_pictures):
    write_pictures(tmp_path, [f"Paired/{subset}/train{side}/1.jpg" for subset in ("dark", "scenes") for side in "AB"])
    write_pictures(tmp_path, ["test_samples/Inp/1.jpg", "test_samples/GTr/1.jpg", "Unpaired/trainA/2.jpg"])
    parts = EnhancementDataModule(source=layouts.euvp(tmp_path)).split
    assert (sorted(parts.train + parts.val), parts.test) == (["dark/1.jpg", "scenes/1.jpg"], ["1.jpg"])


@pytest.mark.parametrize("layout", [layouts.lsui, layouts.uieb, layouts.euvp, layouts.u45, layouts.c60])
def test_a_missing_set_says_where_to_get_it(tmp_path, layout):
    for root in (tmp_path / "absent", tmp_path):
        with pytest.raises(UserError, match=r"Get .* from https://.* holds"):
            layout(root)


def test_crops_and_flips_are_paired_even_for_a_small_picture(tmp_path, write_pictures):
    source = layouts.paired(*(write_pictures(tmp_path / side, ["a.png"], size=(200, 150)) for side in "xy"))
    torch.manual_seed(0)
    samples = [SampleDataset(source, ["a.png"], size=None, crop=256)[0] for _ in range(8)]
    marked = collate(samples, flip=True)
    batch, unflipped = as_images(as_images(marked)), as_images(collate(samples))["input"]
    assert batch["input"].shape == (8, 3, 256, 256) and torch.equal(batch["input"], batch["target"])
    assert len(unflipped.unique(dim=0)) > 1 and 0 < len(marked["flipped"]) < 8
    for index, picture in enumerate(unflipped):
        assert torch.equal(batch["input"][index], picture.flip(-1) if index in marked["flipped"] else picture)


def test_pairs_that_share_a_reference_stay_together(tmp_path, write_pictures):
    names = [f"{water}/{scene}.png" for water in "abc" for scene in range(10)]
    source = layouts.paired(*(write_pictures(tmp_path / side, names) for side in "xy"))
    test = EnhancementDataModule(source=source, split="reference").split.test
    assert len(test) == 3 and len({name[2:] for name in test}) == 1


def test_the_cache_notices_a_changed_file(tmp_path, write_pictures):
    path = write_pictures(tmp_path, ["a.png"]) / "a.png"
    assert (load_image(path, 16) == load_image(path, 16)).all() and load_image(path, 16)[0].any()
    write_pictures(tmp_path, ["a.png"], tint=(0, 1, 1))
    assert not load_image(path, 16)[0].any()


def test_the_cache_replaces_a_damaged_entry_and_drops_an_old_one(tmp_path, write_pictures, monkeypatch):
    monkeypatch.setenv("UIE_CACHE_DIR", str(tmp_path / "cache"))
    old = tmp_path / "cache/decoded/old"
    old.parent.mkdir(parents=True)
    old.write_bytes(b"")
    os.utime(old, (0, 0))
    path = write_pictures(tmp_path, ["a.png"]) / "a.png"
    whole = load_image(path, 200)
    entry = max(old.parent.iterdir(), key=lambda file: file.stat().st_size)
    for damage in (bytes(entry.stat().st_size), b"cut"):
        entry.write_bytes(damage)
        assert not old.exists() and (load_image(path, 200) == whole).all()


def test_an_entry_that_windows_holds_open_is_no_error(tmp_path, write_pictures, monkeypatch):
    def refuse(partial, entry):
        entry.touch()
        raise PermissionError

    path = write_pictures(tmp_path, ["a.png"]) / "a.png"
    monkeypatch.setattr(type(path), "replace", refuse)
    assert (load_image(path, 200) == read_rgb(path, 200).numpy()).all()
