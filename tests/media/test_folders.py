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
