import math

import pytest

from uie_lightning.metrics.table import Metric


def test_seeds_give_a_mean_and_a_spread(make_run, report):
    for seed in range(3):
        make_run(f"s{seed}", "net", [20 + seed, 22 + seed], seed=seed)
    written = report()
    row = written.row(method="net")
    assert (float(row["mean"]), float(row["std"]), row["runs"]) == (22, 1, "3")
    assert "| net | 22.00 ± 1.00 |" in written.text(".md")
    assert r"net & 22.00 {\scriptsize $\pm$ 1.00} \\" in written.text(".tex")


def test_the_best_is_bold_in_each_scores_own_direction_and_the_input_is_not_ranked(make_run, report):
    for name, psnr, error in (("a", 20, 5), ("b", 21, 6), ("c", 22, 7)):
        make_run(name, name, {"psnr": [psnr], "ciede2000": [error]}, inputs={"psnr": [30], "ciede2000": [1]})
    table = "| Input (unchanged) | 30.00 | 1.00 |\n| a | 20.00 | **5.00** |\n"
    assert table + "| b | <ins>21.00</ins> | <ins>6.00</ins> |\n| c | **22.00** | 7.00 |" in report().text(".md")


@pytest.mark.parametrize(
    "other",
    [
        {"ids": [5, 6]},
        {"protocol": {"image_size": "native", "uiqm_variant": "funie_gan"}},
        {"protocol": {"image_size": 256, "uiqm_variant": "block8"}},
        {"inputs": {"psnr": [17, 18]}},
    ],
    ids=["images", "size", "variant", "inputs"],
)
def test_other_images_or_protocols_are_never_ranked_together(make_run, report, other):
    make_run("a", "a", [20, 21], inputs={"psnr": [15, 16]})
    make_run("b", "b", [30, 31], **other)
    written = report()
    assert "| a | 20.50 | – |\n| b | – | 30.50 |" in written.text(".md")
    assert "not ranked together" in written.text(".md")
    assert written.row(method="b")["baseline"] != "a"


def test_images_pair_by_fingerprint_whatever_their_names_and_order(make_run, report):
    make_run("a", "a", [10, 20, 30], ids=[1, 2, 3], names=["x.png", "y.png", "z.png"])
    make_run("b", "b", [31, 11, 21], ids=[3, 1, 2], names=["1.jpg", "2.jpg", "3.jpg"])
    row = report(baseline="a").row(method="b")
    assert [float(row[key]) for key in ("difference_low", "difference", "difference_high")] == [1, 1, 1]


@pytest.mark.parametrize("full", ["net", "net agsm=true"])
def test_the_full_model_is_the_baseline_even_when_it_loses(make_run, report, full):
    make_run("a", full, [20, 21])
    make_run("b", "net agsm=false", [22, 23])
    make_run("c", "classical", [25, 26])
    assert {row["baseline"] for row in report().rows()} == {"", full}


def test_without_an_ablation_the_baseline_is_the_input_then_the_leader(make_run, report):
    make_run("a", "a", [20, 21], inputs={"psnr": [15, 16]})
    assert float(report().row(method="a", baseline="Input (unchanged)")["difference"]) == 5
    make_run("b", "b", [22, 23])
    assert float(report().row(method="a", baseline="b")["difference"]) == -2
    assert float(report(baseline="input").row(method="b")["difference"]) == 7


def test_runs_with_other_settings_are_not_taken_for_seeds(make_run, report):
    for seed, epochs in enumerate([1, 100, 100]):
        config = {"seed": seed, "recipe": {"epochs": epochs}, "trainer": {"max_epochs": epochs, "devices": seed}}
        make_run(f"s{seed}", "net", [20 + seed], seed=seed, config=config)
    rows = {row["method"]: row["runs"] for row in report().rows()}
    assert rows == {"net recipe.epochs=1": "1", "net recipe.epochs=100": "2"}


def test_overrides_that_all_trained_methods_share_are_stated_once(make_run, report):
    make_run("a", "net recipe.epochs=3", [20], parameters=9)
    assert report().row()["method"] == "net recipe.epochs=3"
    make_run("b", "net recipe.epochs=3 agsm=False", [21], parameters=8)
    make_run("c", "udcp", [15], parameters=0)
    written = report()
    assert [row["method"] for row in written.rows()] == ["net", "net agsm=False", "udcp"]
    assert written.text(".md").count("recipe.epochs=3") == 1


def test_a_repeated_seed_is_one_run_if_it_scored_the_same_and_a_row_apart_if_not(make_run, report):
    make_run("trained", "net", [20, 21], seed=0)
    make_run("evaluated", "net", [20, 21], seed=0)
    assert report().row(method="net")["runs"] == "1"
    make_run("other", "net", [25, 26], seed=0)
    assert {row["method"] for row in report().rows()} == {"net [runs/evaluated]", "net [runs/other]"}


def test_undefined_scores_are_counted_and_named_but_not_averaged(make_run, report):
    make_run("a", "a", {"uiqm": [2, math.nan, 4], "niqe": [math.nan] * 3})
    written = report()
    row = written.row(method="a")
    assert (row["metric"], float(row["mean"]), row["undefined"]) == ("uiqm", 3, "1")
    for text in ("3.000 †", "UIQM is undefined for 1.png (too flat)", "NIQE is undefined for every image"):
        assert text in written.text(".md")


def test_groups_stand_apart(make_run, report):
    make_run("a", "a", {"uiqm": [1, 2, 6]}, groups=["green", "green", "blue"], dataset="u45")
    assert {row["group"]: float(row["mean"]) for row in report().rows()} == {"": 3, "green": 1.5, "blue": 6}


def test_subsets_and_leaks_are_stated(make_run, report):
    make_run("a", "a", [20, 21, 22], subset=True, duplicates_in_training=2, excluded_as_trained_on=["9.png"])
    text = report().text(".html")
    assert "1 image that a model was trained on" in text
    assert "only a part of the dataset" in text
    assert "a duplicate of 2 of the 3 test images" in text


def test_published_figures_are_marked_and_not_ranked(make_run, report):
    make_run("a", "a", [20, 21], parameters=1500)
    make_run("b", "b", [22, 23])
    assert "27.744" not in report().text(".html")
    written = report(published=["pcafa_ablation", "pcafa_complexity"])
    assert "| b | **22.50** |\n| *w/o AGSM*, published (1) | 24.075 |" in written.text(".md")
    assert "| *PCAFA-Net*, published (1) | 36.83 M |" in written.text(".md")
    assert written.row(method="PCAFA-Net", metric="psnr")["source"].startswith("published: Cheng")
    assert not written.problems
    assert "other datasets" in report(published=["dual_attention"]).problems[0]


def test_a_scored_folder_joins_the_runs_on_its_images_under_their_dataset(make_run, report):
    make_run("a", "theirs", [20, 21], dataset="GT")
    make_run("b", "workhorse", [22, 23], seed=0)
    written = report(published=["pcafa_ablation"])
    assert {row["dataset"] for row in written.rows(source="measured")} == {"LSUI"}
    assert "27.744" in written.text(".md")


def test_one_image_gives_no_interval(make_run, report):
    make_run("a", "a", [20], inputs={"psnr": [15]})
    assert "difference from" not in report().text(".md")


def test_many_test_sets_spread_over_several_tables(make_run, report):
    for fold in range(5):
        make_run(f"f{fold}", "net", [20 + fold], ids=[fold])
    assert "| net | 20.00 | 21.00 | 22.00 |\n" in (text := report().text(".md"))
    assert "| net | 23.00 | 24.00 |\n" in text


def test_a_method_without_weights_has_no_multiply_adds(make_run, report):
    make_run("a", "udcp", [20], parameters=0, multiply_adds=0)
    make_run("b", "net", [21], parameters=5, multiply_adds=2000)
    written = report()
    assert "| net | 5 | 2 k |\n| udcp | 0 | – |" in written.text(".md")
    assert written.row(method="udcp")["multiply_adds"] == ""


def test_an_outside_metric_is_ranked_in_its_own_direction_and_only_against_its_like(make_run, report):
    def lpips(network):
        return [Metric("lpips", "LP<IPS", False, 4, "reference", definition=network)]

    make_run("a", "a", {"lpips": [0.2]}, metrics=lpips("alex"))
    make_run("b", "b", {"lpips": [0.1]}, metrics=lpips("alex"))
    assert "| LSUI LP&lt;IPS ↓ |\n| :-- | --: |\n| a | 0.2000 |\n| b | **0.1000** |" in report().text(".md")
    make_run("c", "c", {"lpips": [0.05]}, metrics=lpips("vgg"))
    assert "| b | **0.1000** | – |\n| c | – | 0.0500 |" in report().text(".md")


@pytest.mark.parametrize(
    ("details", "caution"),
    [
        ({"water": "paper"}, "water types are unverified"),
        ({"split": "random"}, "a random split does not keep scenes apart"),
        ({"split": "reference"}, "does not keep scenes apart"),
        ({"split": "listed"}, "does not keep scenes apart"),
        ({"fast_path": "failed: gradients differ"}, "failed its check for a (gradients differ)"),
        ({"water": "jerlov", "split": "scene", "fast_path": "verified"}, None),
        ({"split": "random", "own_split": False, "fast_path": "off"}, None),
        ({"split": "random", "parameters": 0}, None),
    ],
)
def test_cautions_follow_what_the_run_recorded(make_run, report, details, caution):
    make_run("a", "a", [20], **details)
    written = report()
    for suffix in (".html", ".md", ".tex"):
        assert caution in written.text(suffix) if caution else "Before you quote" not in written.text(suffix)
