import csv
import json
import math

import pytest

from uie_lightning.errors import UserError
from uie_lightning.metrics.results import ImageScores, ScoredImage, read_results
from uie_lightning.results.files import write_results
from uie_lightning.results.table import print_results

NAMES = ["=1+1.png", "'quoted.png", "[red]<b>,é\n.png", "not-utf8-\udcff.png"]


def scored(name, psnr, group=None):
    output = ImageScores({"psnr": psnr, "brisque": -2.5}, {"psnr": "a: reason; long"} if math.isnan(psnr) else {})
    return ScoredImage(name, name.encode(errors="replace").hex(), group, output, ImageScores({"psnr": 10.0}, {}))


def write(folder, images):
    return write_results(folder, images, method="m", dataset="d", protocol={"image_size": 256}, details={"seed": 0})


def test_undefined_scores_are_counted_named_and_not_averaged(tmp_path, capsys):
    results = write(tmp_path, [scored("a", 20.0, "green"), scored("b", 30.0, "green"), scored("c", math.nan, "haze")])
    assert results["scores"]["psnr"] == {"mean": 25, "count": 2, "undefined": 1}
    assert results["groups"]["haze"]["scores"]["psnr"]["mean"] is None
    assert read_results(tmp_path)[1][2].output.reasons == {"psnr": "a: reason; long"}
    print_results(results)
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("25.0000", "10.0000", "haze", "image_size=256", "1 of 3 (c): a: reason"))


def test_any_name_survives_and_none_is_a_formula(tmp_path):
    images = [scored(name, 1 / 3) for name in NAMES]
    results = write(tmp_path, images)
    assert read_results(tmp_path) == (results, images)
    with (tmp_path / "per_image.csv").open(encoding="utf-8", errors="replace", newline="") as file:
        first = next(csv.DictReader(file))
    assert (first["name"], first["brisque"]) == ("'=1+1.png", "-2.5")


def test_ten_groups_print_in_full_in_80_columns(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    print_results(write(tmp_path, [scored(str(number), 20.0 + number, f"water {number}") for number in range(10)]))
    printed = capsys.readouterr().out
    assert all(f"water {number}" in printed and f"2{number}.0000" in printed for number in range(10))


def test_names_print_as_text(tmp_path, capsys):
    print_results(write(tmp_path, [scored(name, math.nan) for name in NAMES]))
    assert r"[red]<b>,é\n.png, not-utf8-\udcff.png" in capsys.readouterr().out


def test_the_test_set_depends_on_the_images_and_not_on_their_order(tmp_path):
    images = [scored(name, 20.0) for name in "abc"]
    forwards, backwards, fewer = (write(tmp_path, part)["test_set"] for part in (images, images[::-1], images[1:]))
    assert forwards == backwards != fewer


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("results.json", "{"),
        ("results.json", "[]"),
        ("results.json", json.dumps({"format_version": 2})),
        ("per_image.csv", ""),
        ("per_image.csv", "name,psnr\na"),
    ],
)
def test_a_damaged_file_is_named(tmp_path, file, content):
    write(tmp_path, [scored("a", 20.0)])
    (tmp_path / file).write_text(content)
    with pytest.raises(UserError, match=file):
        read_results(tmp_path)
