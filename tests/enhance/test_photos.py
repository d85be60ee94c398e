import errno

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from uie_lightning.enhance import batch
from uie_lightning.errors import UserError
from uie_lightning.media.ownership import LOCK_NAME
from uie_lightning.media.photo_reader import read_photo


def files(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*") if path.is_file())


def test_a_tree_is_corrected_without_its_litter_or_its_own_output(uie, dive):
    (dive / "__MACOSX").mkdir()
    for name in ("._a.png", ".DS_Store", "Thumbs.db", "__MACOSX/a.png"):
        (dive / name).write_text("litter")
    assert "2 photos corrected" in uie("enhance", dive, "-o", dive / "out").output
    assert "2 photos already done" in uie("enhance", dive, "-o", dive / "out").output
    assert files(dive / "out") == ["a.png", "day 2/[b], 珊瑚.JPG"]
    before, after = (read_photo(folder / "a.png").pixels.mean((0, 1)) for folder in (dive, dive / "out"))
    assert np.ptp(after) < np.ptp(before)


@pytest.mark.parametrize("model", ["tonefield-uieb", "identity", "udcp"])
def test_every_size_is_kept(uie, tmp_path, reef, model):
    sizes = [(1, 1), (17, 9), (257, 131), (2500, 3), (2, 1100)]
    for index, size in enumerate(sizes):
        Image.fromarray(reef(*size)).save(tmp_path / f"{index}.png")
    assert uie("enhance", tmp_path, "-o", tmp_path / "out", "--model", model).exit_code == 0
    assert [read_photo(tmp_path / "out" / f"{index}.png").pixels.shape[1::-1] for index in range(5)] == sizes


def test_16_bits_and_alpha_survive_correction(uie, tmp_path, reef):
    samples = np.dstack([reef(), reef(seed=1)[..., 0]]).astype(np.uint16) * 256
    samples += np.random.default_rng(0).integers(0, 256, samples.shape, np.uint16)
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(samples))
    uie("enhance", tmp_path / "a.png", "-o", tmp_path / "out")
    result = imagecodecs.png_decode((tmp_path / "out/a.png").read_bytes())
    assert np.array_equal(result[..., 3], samples[..., 3])
    assert len(np.unique(result[..., 1])) > 1000


def test_strength_blends_and_zero_returns_even_a_jpeg_exactly(uie, dive, tmp_path):
    for strength in (0, 0.5, 1):
        uie("enhance", dive, "-o", tmp_path / str(strength), "--strength", strength)
    none, half, full = (read_photo(tmp_path / name / "a.png").pixels.astype(int) for name in ("0", "0.5", "1"))
    assert np.abs(half - (none + full) / 2).max() <= 1
    assert all((tmp_path / "0" / name).read_bytes() == (dive / name).read_bytes() for name in files(dive))


@pytest.mark.parametrize("change", ["strength", "model", "input", "output"])
def test_a_rerun_neither_passes_off_nor_replaces_other_work(uie, dive, tmp_path, reef, change):
    command, target = ["enhance", dive / "a.png", "-o", tmp_path / "out"], tmp_path / "out/a.png"
    uie(*command)
    command += {"strength": ["--strength", 0.4], "model": ["--model", "identity"]}.get(change, [])
    if change in ("input", "output"):
        Image.fromarray(reef(seed=5)).save(target if change == "output" else dive / "a.png")
    kept = target.read_bytes()
    result = uie(*command)
    assert result.exit_code == 1
    assert "--overwrite" in result.output
    assert target.read_bytes() == kept
    assert uie(*command, "--overwrite").exit_code == 0
    assert target.read_bytes() != kept


def test_bad_files_are_reported_and_the_rest_finish(uie, dive, tmp_path):
    (dive / "0.jpg").write_text("not a photo")
    result = uie("enhance", dive, tmp_path / "missing.jpg", "-o", tmp_path / "out")
    assert result.exit_code == 1
    assert "0.jpg: not an image" in result.output
    assert "missing.jpg: no such file" in result.output
    assert files(tmp_path / "out") == ["a.png", "day 2/[b], 珊瑚.JPG"]


def test_inputs_are_never_replaced_and_clashes_are_refused_first(uie, dive, tmp_path):
    with pytest.raises(UserError, match="one of the inputs"):
        uie("enhance", dive, "-o", dive, "--overwrite")
    (tmp_path / "A.png").write_bytes((dive / "a.png").read_bytes())
    with pytest.raises(UserError, match="would both be written"):
        uie("enhance", dive, tmp_path / "A.png", "-o", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_comparisons_and_annotations_can_be_added_later(uie, dive, tmp_path):
    (dive / "a.xml").write_text("<annotation/>")
    uie("enhance", dive, "-o", tmp_path / "out")
    assert not (tmp_path / "out/a.xml").exists()
    assert uie("enhance", dive, "-o", tmp_path / "out", "--compare", "--copy-annotations").exit_code == 0
    assert (tmp_path / "out/a.xml").read_text() == "<annotation/>"
    assert read_photo(tmp_path / "out/compare/a.png.jpg").pixels.shape == (64, 192, 3)


@pytest.mark.parametrize(
    ("fault", "advice"),
    [(MemoryError(), "out of memory"), (OSError(errno.ENOSPC, "full"), "make room")],
)
def test_a_fault_leaves_no_half_written_file(uie, dive, tmp_path, monkeypatch, fault, advice):
    def fail(photo, path, **options):
        path.write_bytes(b"half")
        raise fault

    monkeypatch.setattr(batch, "write_photo", fail)
    try:
        message = uie("enhance", dive, "-o", tmp_path / "out").output
    except UserError as error:
        message = str(error)
    assert advice in message
    assert not any(path.is_file() and path.name != LOCK_NAME for path in (tmp_path / "out").rglob("*"))


def test_an_output_below_a_file_is_refused_once(uie, dive):
    with pytest.raises(UserError, match=r"a\.png: the output needs a folder"):
        uie("enhance", dive, "-o", dive / "a.png" / "out")
