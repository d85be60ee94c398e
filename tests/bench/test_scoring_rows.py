import pytest

from uie_lightning.bench.scoring import scoring_rows


def test_rows_need_no_parameter_files_and_add_up(tmp_path, monkeypatch):
    monkeypatch.setenv("UIE_DATA_DIR", str(tmp_path))
    rows = {row["name"]: row for row in scoring_rows(count=2, repeats=1)}
    parts = sum(rows[name]["value"] for name in ("UIQM", "UCIQE", "NIQE", "BRISQUE"))
    assert rows["these four together"]["value"] == pytest.approx(parts)
    assert all(row["speedup"] == pytest.approx(row["baseline_value"] / row["value"]) for row in rows.values())
