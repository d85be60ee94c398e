import pytest

from uie_lightning.bench import previewing
from uie_lightning.enhance import DEFAULT_MODEL


@pytest.mark.skipif(previewing.CHROMIUM is None, reason="needs chromium on PATH")
def test_the_benchmark_drives_the_real_command(monkeypatch):
    small = {"_LARGE": (90, 60), "_SMALL": (90, 60), "_MOVES": 2, "_SCROLLED_FRAMES": 8}
    for name, value in (small | {"_WINDOW": {"width": 720, "height": 400}}).items():
        monkeypatch.setattr(previewing, name, value)
    rows = list(previewing.preview_rows(DEFAULT_MODEL, photos=8, repeats=1))
    assert [row["unit"] for row in rows] == ["s", "ms", "s", "s", "MB"]
    assert all(row["value"] > 0 and row["baseline_value"] > 0 for row in rows)
