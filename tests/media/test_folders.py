import inspect
import os
import sys

import pytest

from uie_lightning.data.image_files import read_rgb
from uie_lightning.errors import UserError
from uie_lightning.imaging.fingerprint import fingerprint, match_fingerprints
from uie_lightning.media.atomic import atomic_path
from uie_lightning.media.folders import find_images, pair_by_stem


def test_litter_and_link_loops_are_passed_over(tmp_path, write_pictures):
    write_pictures(tmp_path, ["a.JPG", "dive [1]/é, b.png", "._a.jpg", "__MACOSX/a.jpg", ".hidden/c.png"])
    (tmp_path / "Thumbs.db").touch()
    (tmp_path / "dive [1]" / "loop").symlink_to(tmp_path)
    assert [path.name for path in find_images(tmp_path)] == ["a.JPG", "é, b.png"]


def test_pairs_by_stem_and_names_the_unpaired(tmp_path, write_pictures):
    inputs, references = write_pictures(tmp_path / "in", ["a.jpg"]), write_pictures(tmp_path / "ref", ["a.png"])
    assert pair_by_stem(inputs, references) == {"a.jpg": (inputs / "a.jpg", references / "a.png")}
    write_pictures(inputs, ["b.jpg"])
    write_pictures(references, ["c.png"])
    with pytest.raises(UserError, match=r"b\.jpg.*c\.png"):
        pair_by_stem(inputs, references)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(path) as partial:
        partial.write_text("ne")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_fingerprint_survives_resizing_and_jpeg(tmp_path, shared_data):
    from PIL import Image

    originals = find_images(shared_data / "U45")
    for path in originals:
        Image.open(path).convert("RGB").resize((200, 150)).save(tmp_path / f"{path.stem}.jpg", quality=85)
    copies = [fingerprint(read_rgb(tmp_path / f"{path.stem}.jpg")) for path in originals]
    known = [fingerprint(read_rgb(path)) for path in originals[:20]]
    assert match_fingerprints(copies, known) == [True] * 20 + [False] * 25


def test_case_accents_and_a_role_do_not_keep_partners_apart(tmp_path, write_pictures):
    inputs = write_pictures(tmp_path / "in", ["img_1.png", "img_2.png", "é.png", "b.png", "b_gt.png"])
    references = write_pictures(tmp_path / "ref", ["img_1_gt.png", "IMG_2.PNG", "e\u0301.png", "b.png", "b_gt.png"])
    partners = [reference.name for _, reference in pair_by_stem(inputs, references).values()]
    assert partners == ["b.png", "b_gt.png", "img_1_gt.png", "IMG_2.PNG", "e\u0301.png"]
    write_pictures(references, ["img_1_ref.png"])
    with pytest.raises(UserError, match="nearest to img_1 is img_1_gt"):
        pair_by_stem(inputs, references)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe")
def test_what_cannot_be_read_is_named(tmp_path, write_pictures, monkeypatch):
    def scandir(folder, real=os.scandir):
        if folder.name == "locked":
            raise PermissionError(13, "Permission denied")
        return real(folder)

    write_pictures(tmp_path, ["a.png", "locked/b.png"])
    (tmp_path / "loop.jpg").symlink_to("loop.jpg")
    os.mkfifo(tmp_path / "p.jpg")
    faults = []
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", scandir)
        assert find_images(tmp_path, faults.append) == [tmp_path / "a.png"]
    assert [os.path.basename(fault).partition(":")[0] for fault in sorted(faults)] == ["locked", "loop.jpg", "p.jpg"]  # noqa: PTH119
    with pytest.raises(UserError, match="a link to no file"):
        find_images(tmp_path)


def test_folders_nested_deeper_than_python_recurses(tmp_path, write_pictures):
    deepest, limit = write_pictures(tmp_path.joinpath(*"d" * 60), ["a.png"]), sys.getrecursionlimit()
    sys.setrecursionlimit(len(inspect.stack(0)) + 40)
    try:
        found = find_images(tmp_path)
    finally:
        sys.setrecursionlimit(limit)
    assert found == [deepest / "a.png"]
