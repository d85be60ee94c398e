import csv
import shutil

import pytest
import torch
from typer.testing import CliRunner

from uie_lightning.bench.scoring import textured_images
from uie_lightning.cli.commands import app
from uie_lightning.data.image_files import write_png
from uie_lightning.errors import UserError
from uie_lightning.metrics.results import read_results
from uie_lightning.results import folder_scoring

STEMS = ["=1+1", "dive/a", "z"]


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for stem, image in zip(STEMS, textured_images(3, 40, 50), strict=True):
        for folder, picture in {"gt": image, "ours": image + 1, "theirs": image.flip(2), "raw": image // 2}.items():
            write_png(picture, tmp_path / folder / f"{stem}.png")


def score(arguments):
    return CliRunner().invoke(app, ["score", *arguments.split()])


def test_csv_holds_each_images_scores(tmp_path):
    (tmp_path / "gt/z.png").rename(tmp_path / "gt/z.jpg")
    assert score("ours --reference gt --csv new/scores.csv").exit_code == 0
    with (tmp_path / "new/scores.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0]) == ["name", "psnr", "ssim", "uiqm", "uciqe", "niqe", "brisque"]
    assert [row["name"] for row in rows] == ["'=1+1.png", "dive/a.png", "z.png"]
    assert [float(row["psnr"]) for row in rows] == pytest.approx([48.1308] * 3, abs=1e-4)
    assert rows[0]["niqe"] == ""


@pytest.mark.parametrize("common", ["--reference gt", "--input raw"])
def test_two_methods_on_the_same_images_share_a_test_set(tmp_path, common):
    for method in ("ours", "theirs"):
        assert score(f"{method} {common} --size 32 --uiqm-variant block8 -o scored/{method}").exit_code == 0
    ours, theirs = (read_results(tmp_path / "scored" / method)[0] for method in ("ours", "theirs"))
    assert (ours["test_set"], ours["dataset"]) == (theirs["test_set"], theirs["dataset"])
    assert ours["method"] == "ours"
    assert ours["protocol"] == {"image_size": 32, "uiqm_variant": "block8", "uciqe_variant": "matlab"}
    assert (ours["input_scores"] is not None) == ("--input" in common)


def test_files_that_cannot_be_scored_are_named_and_the_rest_are_scored(tmp_path):
    small = textured_images(1, 20, 20)[0]
    for name in ("ours/alone.png", "gt/spare.png", "gt/z.png", "gt/broken.png"):
        write_png(small, tmp_path / name)
    (tmp_path / "ours/broken.png").write_bytes(b"not an image")
    result = score("ours --reference gt -o scored --method mine")
    assert isinstance(result.exception, UserError)
    assert all(text in result.stderr for text in ("alone.png", "spare.png", "broken.png", "z.png is 20x20", "--size"))
    results, images = read_results(tmp_path / "scored")
    assert (results["method"], len(images), len(results["left_out"]), results["subset"]) == ("mine", 2, 3, True)


@pytest.mark.parametrize(("shape", "recorded"), [((20, 20), 20), ((20, 30), "native")])
def test_square_images_record_their_size_as_if_resized(tmp_path, shape, recorded):
    write_png(textured_images(1, *shape)[0], tmp_path / "one/a.png")
    assert score("one -o scored").exit_code == 0
    assert read_results(tmp_path / "scored")[0]["protocol"]["image_size"] == recorded


def test_a_run_folder_is_not_overwritten(tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/config.yaml").touch()
    assert "run folder" in str(score("ours -o run").exception)
    assert not (tmp_path / "run/results.json").exists()


@pytest.mark.parametrize("arguments", ["", "absent", "ours --reference absent", "ours/dive --reference gt"])
def test_nothing_to_score_is_a_user_error(arguments):
    assert isinstance(score(arguments).exception, UserError)


@pytest.mark.parametrize("name", ["results.json", "per_image.csv"])
def test_only_a_scored_folders_own_results_are_replaced(tmp_path, name):
    assert score("ours -o scored").exit_code == score("theirs -o scored").exit_code == 0
    (tmp_path / "scored" / name).write_text("{}")
    assert "not written by" in str(score("ours -o scored").exception)
    assert (tmp_path / "scored" / name).read_text() == "{}"


def test_two_outputs_for_one_reference_and_an_image_that_exhausts_memory_are_left_out(tmp_path, monkeypatch):
    def read(path, real=folder_scoring.read_pixels):
        if path.name == "a.png":
            raise RuntimeError("DefaultCPUAllocator: can't allocate memory")
        return real(path)

    monkeypatch.setattr(folder_scoring, "read_pixels", read)
    shutil.copy("ours/z.png", "ours/z.jpg")
    result = score("ours --reference gt -o scored")
    assert "3 of the 4" in str(result.exception) and "a.png: out of memory" in result.stderr
    assert [image.name for image in read_results(tmp_path / "scored")[1]] == ["=1+1.png"]


def test_a_chart_matches_and_an_extra_metric_join_the_results(tmp_path):
    noise = torch.rand(1, 1, 24, 40, generator=torch.Generator().manual_seed(0))
    scene = torch.nn.functional.interpolate(255 * noise, scale_factor=5, mode="bilinear").byte()[0].expand(3, -1, -1)
    for frame in (9, 10):
        view = scene[..., 20 * (frame - 9) :][..., :160]
        write_png(view, tmp_path / f"clear/{frame}.png")
        write_png(view // 30 + torch.tensor([0, 150, 150]).byte()[:, None, None], tmp_path / f"murky/{frame}.png")
    (tmp_path / "chart.csv").write_text("name,x,y\n9.jpg,0.5,0.5\n")
    (tmp_path / "tv.yaml").write_text("tv: {_target_: torchmetrics.image.TotalVariation, title: Variation}")
    assert score("clear --input murky --chart chart.csv --matches --extra tv.yaml --csv a.csv -o scored").exit_code == 0
    results, (first, second) = read_results(tmp_path / "scored")
    assert first.output.values["chart_angle"] == 0 and first.input.values["chart_angle"] > 30
    assert second.output.values["matches"] > 50 and second.input.values["matches"] == 0
    assert "matches" in first.output.reasons and "chart_angle" in second.output.reasons
    assert results["extra_metrics"]["tv"]["title"] == "Variation"
    assert (tmp_path / "a.csv").read_text().splitlines()[0].endswith("brisque,chart_ciede2000,chart_angle,matches,tv")
    assert "not there" in str(score("ours --chart chart.csv").exception)
