"""Every output says how many test images a model has seen, and gives its score on the others."""

import csv
import json

import pytest

from uie_lightning.report.figures import write_figure


@pytest.fixture
def leaky(make_run):
    make_run("a", "a", [40, 20, 21, 22], seen=[0], own_split=True, parameters=10, pictures=True)
    make_run("b", "b", [23, 23, 23, 23], own_split=True, parameters=20, pictures=True)
    make_run("c", "theirs", [10, 11, 12, 13], pictures=True)


def test_tables_give_the_count_and_the_unseen_score_beside_the_whole(leaky, report, tmp_path):
    written = report()
    assert "| a | **25.75** (21.00) | 1 |\n| b | <ins>23.00</ins> | 0 |\n| theirs | 11.50 | – |" in written.text(".md")
    assert r"a & \textbf{25.75} {\scriptsize (21.00)} & 1 \\" in written.text(".tex")
    for text in ("<small>(21.00)</small>", "21.00 on the unseen", "trained on 1 of these images"):
        assert text in written.text(".html")
    rows = [(row["seen"], row["unseen_mean"]) for row in written.rows(group="")]
    assert rows == [("1", "21.0"), ("0", "23.0"), ("", "")]
    recorded = json.loads((tmp_path / "runs/a/results.json").read_text())
    assert recorded["unseen"]["scores"]["psnr"]["mean"] == 21


def test_all_methods_are_also_ranked_on_the_images_that_none_has_seen(leaky, report):
    assert "| a | <ins>21.00</ins> |\n| b | **23.00** |\n| theirs | 12.00 |" in report().text(".md")


@pytest.mark.parametrize("kind", ["grid", "cost"])
def test_figures_say_it_too(leaky, tmp_path, kind):
    note = write_figure([tmp_path / "runs"], tmp_path / "f.pdf", kind=kind).note
    assert "of LSUI's 4 images (PSNR on all / on the unseen): a 1 (25.75 / 21.00)" in note
    assert ("among the 3 images that no model has seen" in note) == (kind == "grid")


def test_a_model_that_has_seen_everything_has_no_unseen_score(make_run, report):
    make_run("a", "a", [40, 20], seen=[0, 1])
    assert "| a | 30.00 | 2 |" in report().text(".md")


def test_a_released_folder_gives_its_count_and_no_invented_score(make_run, report):
    details = {"own_split": True, "duplicates_in_training": 1, "excluded_as_trained_on": []}
    path = make_run("a", "a", [40, 20], config={"data": {"water": {"type1": {"background": 1}}}}, **details)
    rows = list(csv.DictReader((path / "per_image.csv").read_text().splitlines()))
    with (path / "per_image.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, [column for column in rows[0] if column != "seen"], extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
    written = report()
    for text in ("| a | 30.00 | 1 |", "does not record which", "water types are unverified"):
        assert text in written.text(".md")
    assert (written.row()["seen"], written.row()["unseen_mean"]) == ("1", "")
