import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from uie_lightning.enhance import batch
from uie_lightning.enhance.plan import plan_jobs

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs pipes, links and long paths")


def counts(output):
    """The closing lines, which must add up."""
    lines = {words: int(number) for number, words in re.findall(r"^  (\d+) ([a-z ]+[a-z])", output, re.MULTILINE)}
    assert sum(lines.values()) == int(re.search(r"(\d+) files? given", output)[1])
    return lines


def test_a_whole_card_is_accounted_for_and_a_dry_run_foretells_it(uie, dive, tmp_path):
    uie("enhance", dive / "a.png", "-o", dive / "earlier")
    shutil.copy(dive / "a.png", dive / "earlier/original.png")
    (dive / "M4ROOT/THMBNL").mkdir(parents=True)
    for name in ("M4ROOT/THMBNL/C0001T01.JPG", "c.jfif"):
        shutil.copy(dive / "day 2/[b], 珊瑚.JPG", dive / name)
    for name in ("GX01.LRV", "GX01.THM", "notes.txt", "d.x3f", "e.braw"):
        (dive / name).write_text("contents")
    command = "enhance", dive, "-o", tmp_path / "out", "--copy-annotations", "--compare"
    planned = uie(*command, "--dry-run")
    assert not (tmp_path / "out").exists() and f"to correct: {dive / 'c.jfif'} -> " in planned.output
    done = uie(*command)
    assert planned.exit_code == done.exit_code == 1 and "Also 4 comparisons written" in done.output
    assert list(counts(planned.output).values()) == list(counts(done.output).values())
    assert counts(done.output) == {
        "photos corrected": 4,
        "annotation copied": 1,
        "photos passed over": 2,
        "other files passed over": 2,
        "photo failed": 1,
        "video failed": 1,
    }
    assert counts(uie(*command, "--dry-run").output)["photos already done"] == 4


def test_a_strangers_file_in_an_output_folder_inside_the_input_is_counted(uie, dive):
    for status in ("corrected", "already done"):
        assert counts(uie("enhance", dive, "-o", dive / "day 2").output) == {
            f"photo {status}": 1,
            "photo passed over": 1,
        }


def test_a_picture_that_cannot_be_read_is_never_passed_over(uie, dive, tmp_path):
    names = [f"x{index}.{kind}" for index, kind in enumerate(("gpr", "HIF", "avif", "jxl", "gif", "insv", "360"))]
    for name in names:
        (dive / name).write_text("contents")
    result = uie("enhance", dive, "-o", tmp_path / "out")
    assert result.exit_code == 1 and all(f"error: {dive / name}: " in result.output for name in names)
    assert counts(result.output) == {"photos corrected": 2, "photos failed": 5, "videos failed": 2}


def test_files_that_would_share_an_output_are_kept_apart(tmp_path):
    for name in ("A.DNG", "A.CR2", "A.tif", "B.DNG", "c.mts", "c.MP4"):
        (tmp_path / name).touch()
    targets = [job.target.name for job in plan_jobs([tmp_path], tmp_path / "out")]
    assert targets == ["A.CR2.tif", "A.DNG.tif", "A.tif", "B.tif", "c.MP4", "c.mts.mp4"]


@posix_only
def test_pipes_loops_and_unreadable_folders_fail_alone(uie, dive, tmp_path, monkeypatch):
    os.mkfifo(dive / "p.jpg")
    (dive / "loop.jpg").symlink_to("loop.jpg")
    (dive / "again").symlink_to(dive)
    (dive / "private").mkdir()
    scandir = os.scandir

    def refuse_private(path):
        if Path(path).name == "private":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refuse_private)
        output = uie("enhance", dive, "-o", tmp_path / "out", "--lock").output
    assert counts(output) == {"photos corrected": 2, "photos failed": 2, "folder failed": 1}


@pytest.mark.skipif(sys.platform != "linux", reason="needs long paths")
def test_a_very_deep_folder_is_walked(uie, dive, tmp_path):
    levels = [dive]
    for _ in range(1100):
        levels.append(levels[-1] / "d")
        levels[-1].mkdir()
    shutil.copy(dive / "a.png", levels[-1])
    try:
        assert counts(uie("enhance", dive, "-o", tmp_path / "out", "--dry-run").output) == {"photos to correct": 3}
    finally:
        # pytest's own clearing-up recurses.
        (levels[-1] / "a.png").unlink()
        for level in levels[:0:-1]:
            level.rmdir()


def test_an_unforeseen_fault_in_one_file_does_not_stop_the_rest(uie, dive, tmp_path, monkeypatch):
    read = batch.read_photo
    monkeypatch.setattr(batch, "read_photo", lambda path, **options: read(path) if path.suffix == ".JPG" else [][0])
    result = uie("enhance", dive, "-o", tmp_path / "out")
    assert result.exit_code == 1 and "a.png: IndexError" in result.output
    assert counts(result.output) == {"photo corrected": 1, "photo failed": 1}


def test_an_output_keeps_the_time_of_its_input(uie, tmp_path):
    Image.fromarray(np.zeros((8, 8, 3), np.uint8)).save(tmp_path / "a.jpg")
    os.utime(tmp_path / "a.jpg", (1e9, 1e9))
    uie("enhance", tmp_path / "a.jpg", "-o", tmp_path / "out")
    assert (tmp_path / "out/a.jpg").stat().st_mtime == 1e9
