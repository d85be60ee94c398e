import random
from pathlib import Path

import pytest
from hydra import compose, initialize_config_dir

from uie_lightning.configs import CONFIG_FOLDER
from uie_lightning.data import layouts
from uie_lightning.data.datamodule import EnhancementDataModule
from uie_lightning.data.folder_source import FolderSource
from uie_lightning.data.name_lists import read_name_list
from uie_lightning.data.splits import hold_out
from uie_lightning.errors import UserError

NAMES = [f"{number}.jpg" for number in range(40)]


def split(names=NAMES, **arguments):
    source = FolderSource("set", {name: (Path(name), Path(name)) for name in names})
    return EnhancementDataModule(source=source, **arguments).split


@pytest.mark.parametrize(("dataset", "total", "tested"), [("lsui", 4279, 400), ("uieb", 890, 90), ("lsui", 340, 32)])
def test_the_papers_counts(dataset, total, tested):
    with initialize_config_dir(str(CONFIG_FOLDER), version_base="1.3"):
        share = compose("train", [f"data={dataset}"]).data.test_share
    parts = split([f"{number}.jpg" for number in range(total)], test_share=share)
    assert len(parts.test) == tested
    assert len({*parts.train, *parts.val, *parts.test}) == len(parts.train + parts.val + parts.test) == total


def test_only_the_split_seed_changes_the_split():
    assert split(random.Random(0).sample(NAMES, len(NAMES)), shuffle_seed=5) == split() != split(split_seed=1)


def test_folds_test_every_image_once():
    assert sorted(name for fold in range(3) for name in split(folds=3, fold=fold).test) == sorted(NAMES)


def test_groups_stay_whole():
    groups = {name: index // 4 for index, name in enumerate(NAMES)}
    drawn = hold_out(NAMES, 0.25, seed=0, groups=groups)
    assert len(drawn) == 8 and len({groups[name] for name in drawn}) == 2


def test_a_list_as_people_type_it(tmp_path):
    (tmp_path / "test.txt").write_bytes(b"\xef\xbb\xbf3.jpg\r\n\r\n  7 \r\n11.png")
    parts = split(test_list=str(tmp_path / "test.txt"))
    assert parts.test == ["11.jpg", "3.jpg", "7.jpg"] and len(parts.train + parts.val) == 37


def test_unknown_and_shared_names_are_errors(tmp_path):
    (tmp_path / "a.txt").write_text("1.jpg\n99.jpg")
    (tmp_path / "b.txt").write_text("1.jpg\n2.jpg")
    with pytest.raises(UserError, match=r"99\.jpg.*partial_lists"):
        split(test_list=str(tmp_path / "a.txt"))
    with pytest.raises(UserError, match=r"more than one.*1\.jpg"):
        split(test_list=str(tmp_path / "a.txt"), train_list=str(tmp_path / "b.txt"), partial_lists=True)


def test_public_lists_apply_to_part_of_lsui(shared_data):
    names = layouts.lsui(shared_data / "LSUI").files
    train, test = (
        read_name_list(shared_data / f"splits/ddz16/LSUI/{part}.txt", names, partial=True) for part in ("train", "test")
    )
    assert sorted(train + test) == sorted(names)


def listed(tmp_path, text, *, partial=False):
    names = ["1.jpg", "2.jpg", "clip.png", "dark/3.jpg", "Riff é.png", "#7, b.png"]
    (tmp_path / "list.txt").write_text(text, encoding="utf-8")
    files = {name: (Path("raw-890", name), Path("GT", name)) for name in names}
    return read_name_list(tmp_path / "list.txt", files, partial=partial)


@pytest.mark.parametrize(
    "text",
    [
        "./1.jpg\n./dark/3.jpg",
        "raw-890/1.jpg\nC:\\UIEB\\raw-890\\dark\\3.jpg",
        "\"1.jpg\"\n'dark/3'",
        "File name\n1.JPG\nDark/3.png",
        "# test images\n1.jpg  # murky\ndark/3.jpg",
        "input,reference,class\nraw-890/1.jpg,GT/1.jpg,2\nraw-890/dark/3.jpg,GT/dark/3.jpg,1",
    ],
)
def test_paths_quotes_headers_and_comments_in_a_list(tmp_path, text):
    assert listed(tmp_path, text) == ["1.jpg", "dark/3.jpg"]


def test_a_list_picks_no_other_image_than_it_names(tmp_path):
    assert listed(tmp_path, "Riff e\u0301\n#7, b.png\nclip.009\nother/2.jpg", partial=True) == [
        "#7, b.png",
        "Riff é.png",
    ]
    with pytest.raises(UserError, match=r"nearest to clip\.009 is clip\.png"):
        listed(tmp_path, "clip.009")
    with pytest.raises(UserError, match="line 1: write one image to a line"):
        listed(tmp_path, "1.jpg, 2.jpg")


def test_a_missing_list_of_test_400_says_where_it_is(tmp_path):
    with pytest.raises(UserError, match="LintaoPeng/SS-UIE"):
        split(test_list=str(tmp_path / "splits/ss-uie/LSUI/test.txt"))
