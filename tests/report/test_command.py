import base64
import json
import re

import pytest
from typer.testing import CliRunner

from uie_lightning.cli.commands import app
from uie_lightning.errors import UserError


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(app, ["report", *arguments], catch_exceptions=False)


def charts(written):
    return [base64.b64decode(svg).decode() for svg in re.findall(r"svg\+xml;base64,([^\"]+)", written.text(".html"))]


def test_it_writes_four_files_and_the_same_ones_again(make_run, run, tmp_path):
    for seed in range(2):
        make_run(f"sweep/{seed}", "net", [20, 22 + seed], inputs={"psnr": [10, 15]}, seed=seed, pictures=True)
    assert "Wrote" in run("runs", "-o", "out/r.html").output
    first = {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    assert sorted(first) == ["r.csv", "r.html", "r.md", "r.tex"]
    assert tmp_path.name.encode() not in first["r.html"]
    run("runs", "runs/sweep/0", "-o", "out/r.html")
    assert first == {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}


@pytest.mark.parametrize("suffix", [".html", ".md", ".csv", ".tex"])
def test_it_does_not_replace_other_files(make_run, run, tmp_path, suffix):
    make_run("a", "a", [20])
    paper = (tmp_path / "paper").with_suffix(suffix)
    paper.write_text("a year's work")
    with pytest.raises(UserError, match=f"paper{suffix} exists"):
        run("runs", "-o", "paper.html")
    assert list(tmp_path.glob("paper.*")) == [paper]
    assert paper.read_text() == "a year's work"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing"], "missing is not a folder"),
        (["empty"], "No finished run in empty"),
        (["runs/undefined"], "No score is defined"),
        (["runs", "-o", "report.md"], "must end in .html"),
        (["runs", "--baseline", "b"], "choose from 'a'"),
        (["runs", "--method", "a x=1"], "No method is called 'a x=1'; choose from 'a', 'u', 'input'"),
        (["runs", "--method", "a", "--method", "a=A"], "chosen twice"),
        (["runs", "--method", "input"], "beside the input"),
        (["runs", "--dataset", "uieb"], "choose from 'LSUI', 'flat'"),
        (["runs", "--score", "ssim"], "choose from 'psnr', 'parameters'"),
        (["runs", "--published", "x"], "choose from pcafa_comparison"),
    ],
)
def test_bad_input_is_named(make_run, run, tmp_path, arguments, message):
    make_run("a", "a", [20])
    make_run("undefined", "u", [float("nan")], dataset="flat", ids=[7])
    (tmp_path / "empty").mkdir()
    with pytest.raises(UserError, match=message):
        run(*arguments)


def test_damaged_and_unfinished_runs_are_named_and_the_rest_reported(make_run, run, tmp_path):
    good = make_run("good", "good", [20, 21], pictures=True)
    (good / "pictures/output/0.png").write_bytes(b"not a picture")
    (good / "logs").mkdir()
    (good / "logs/metrics.csv").touch()
    (make_run("damaged", "damaged", [20]) / "results.json").write_text("{")
    unfinished = make_run("unfinished", "unfinished", [20])
    (unfinished / "results.json").rename(unfinished / "split.json")
    warnings = run("runs").stderr
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    for text in ("runs/damaged: results.json", "runs/unfinished: it has not", "unreadable 0.png", "No learning curve"):
        assert text in warnings
        assert text in page
    assert "| good | 20.50 |" in (tmp_path / "report.md").read_text(encoding="utf-8")


def test_a_file_name_that_is_not_unicode_is_printed(make_run, report):
    make_run("a", "a", [20], names=["caf\udce9\n.png"])
    assert report().row(method="a")["worst_image"] == r"caf\udce9\n.png"


def test_the_gallery_keeps_every_methods_worst_image_and_the_best(make_run, report):
    make_run("a", "a", range(20), pictures=True)
    make_run("b", "b", [-1 if number == 9 else number for number in range(20)], pictures=True)
    (gallery,) = json.loads(re.search(r'id="gallery-data">(.*?)</script>', report(gallery_images=4).text(".html"))[1])
    chosen = {gallery["names"][int(position)] for position in gallery["aspects"]}
    assert len(chosen) == 4
    assert chosen > {"0.png", "9.png", "19.png"}


def test_pictures_are_found_by_stem(make_run, report):
    inputs = make_run("a", "a", [20], pictures=True) / "pictures/input"
    (inputs / "0.png").rename(inputs / "0.JPG")
    assert report().text(".html").count('<script type="text/plain"') == 3


def test_charts_show_curves_and_costs_with_names_as_text(make_run, report):
    for position, method in enumerate(["_$x^$<b>", "海"]):
        make_run(str(position), method, [20 + position], parameters=1000**position, curve=True)
    written = report()
    loss, validation, costs = charts(written)
    assert "Training loss" in loss
    assert "Validation PSNR" in validation
    assert "Parameters" in costs
    for legend in re.findall(r'<ul class="legend">(.*?)</ul>', written.text(".html"), re.DOTALL):
        assert " _$x^$&lt;b&gt;<" in legend
        assert " 海<" in legend


def test_the_gallery_keeps_the_worst_under_every_score_of_the_seed_that_it_pictures(make_run, report):
    make_run("a", "a", {"psnr": range(20), "niqe": [9 if n == 13 else 3 for n in range(20)]}, pictures=True, seed=0)
    make_run("b", "a", {"psnr": range(20), "niqe": [99 if n == 7 else 3 for n in range(20)]}, seed=1)
    (gallery,) = json.loads(re.search(r'id="gallery-data">(.*?)</script>', report(gallery_images=2).text(".html"))[1])
    assert {gallery["names"][int(position)] for position in gallery["aspects"]} == {"0.png", "13.png"}


def test_hidden_folders_are_searched_only_when_named(make_run, report, run, tmp_path):
    make_run("a", "new", [20])
    make_run("a/.superseded/1", "old", [30])
    assert [row["method"] for row in report().rows()] == ["new"]
    run("runs/a/.superseded")
    assert "| old | 30.00 |" in (tmp_path / "report.md").read_text(encoding="utf-8")


def test_the_summary_gives_the_lead_with_its_unit_and_interval(make_run, report):
    make_run("a", "a", [20, 21, 22], inputs={"psnr": [15, 16, 17]})
    make_run("b", "b", [21, 23, 25])
    page = report().text(".html")
    assert "2.00 dB ahead of a (95% interval 1.00 to 3.00)." in page
    assert "+7.00 from input: better" in page
    assert "↑: higher is better" in page
