"""One model has one row, wherever it was tested."""

import pytest

TRAINED = {"parameters": 9, "own_split": True, "curve": True}
ELSEWHERE = {"parameters": 9, "own_split": False, "dataset": "u45", "ids": [7, 8]}


def labels(written):
    return sorted({(row["method"], row["dataset"], row["runs"]) for row in written.rows(group="")})


@pytest.mark.parametrize("released", [False, True])
def test_extra_test_sets_fill_the_row_of_their_training_run(make_run, report, released):
    for seed, epochs in enumerate([1, 5]):
        recorded = {"seed": seed} if released else {"seed": seed, "weights": f"w{seed}"}
        make_run(f"{seed}", "mine", [20 + seed, 21], config={"recipe": {"epochs": epochs}}, **TRAINED, **recorded)
        label, source = ("mine from lsui", {}) if released else ("mine", {"trained_on": "lsui"})
        make_run(f"{seed}/also/u45", label, [10 + seed, 11], **ELSEWHERE, **recorded, **source)
    text = report().text(".md")
    assert "| mine recipe.epochs=1 | 20.50 | 10.50 |\n| mine recipe.epochs=5 | **21.00** | **11.00** |\n" in text
    assert "trained on LSUI" in text


def test_the_training_set_joins_a_label_only_where_it_tells_models_apart(make_run, report):
    for number, dataset in enumerate(["lsui", "uieb"]):
        make_run(dataset, "mine", [20], dataset=dataset, ids=[number], seed=0, weights=dataset, **TRAINED)
    make_run("first", "mine", [10, 11], seed=0, weights="lsui", trained_on="lsui", **ELSEWHERE)
    assert {label for label, _, _ in labels(report())} == {"mine"}
    make_run("second", "mine", [12, 13], seed=0, weights="uieb", trained_on="uieb", **ELSEWHERE)
    assert [pair[:2] for pair in labels(report())] == [
        ("mine from lsui", "LSUI"),
        ("mine from lsui", "U45"),
        ("mine from uieb", "U45"),
        ("mine from uieb", "UIEB"),
    ]


def test_one_checkpoint_is_one_run_under_any_label_and_on_any_device(make_run, report):
    make_run("again", "mine fast=false", [20.001, 21], seed=0, weights="w", config={"checkpoint": "best.ckpt"})
    make_run("trained", "mine", [20, 21], seed=0, weights="w", config={"recipe": {"epochs": 3}}, **TRAINED)
    make_run("u45", "other name", [10, 11], seed=0, weights="w", **ELSEWHERE)
    assert labels(report()) == [("mine", "LSUI", "1"), ("mine", "U45", "1")]


def test_two_trainings_that_end_in_the_same_weights_keep_their_rows(make_run, report):
    for label in ("mine", "mine unused=true"):
        make_run(label, label, [20], seed=0, weights="w", **TRAINED)
    assert len(labels(report())) == 2


def test_an_evaluated_checkpoint_is_a_seed_beside_the_training_runs(make_run, report):
    make_run("a", "mine", [20], seed=0, weights="a", config={"recipe": {"epochs": 3}}, **TRAINED)
    evaluation = {"checkpoint": "best.ckpt", "recipe": {"epochs": 1}}
    make_run("b", "mine", [22], seed=1, weights="b", config=evaluation, parameters=9, own_split=True)
    assert labels(report()) == [("mine", "LSUI", "2")]


def test_a_method_without_weights_has_no_seeds_and_no_training_settings(make_run, report):
    for seed in range(2):
        label, config = f"udcp recipe.epochs={seed} patch=7", {"recipe": {"epochs": seed}, "model": {"patch": 7}}
        make_run(f"{seed}", label, [20, 21], seed=seed, parameters=0, weights="none", config=config)
    make_run("fusion", "fusion", [22, 23], seed=0, parameters=0, weights="none")
    assert "| fusion | **22.50** |\n| udcp patch=7 | 20.50 |\n" in report().text(".md")


def make_fold(make_run, fold, seed=0):
    config = {"data": {"folds": 2, "fold": fold}, "recipe": {"epochs": 3}}
    scores, ids = ([10 + seed], [1]) if fold else ([20 + seed, 30 + seed], [0, 2])
    recorded = {"seed": seed, "weights": f"{fold}{seed}"}
    make_run(f"{fold}-{seed}", "net", scores, ids=ids, config=config, pictures=True, **TRAINED, **recorded)
    make_run(f"{fold}-{seed}/also/u45", "net", [fold, seed], trained_on="lsui", **ELSEWHERE, **recorded)


def test_folds_are_pooled_by_image_and_meet_methods_scored_on_the_whole_set(make_run, report):
    for fold in range(2):
        for seed in range(2):
            make_fold(make_run, fold, seed)
    make_run("whole", "udcp", [19, 9, 29], parameters=0)
    written = report(baseline="udcp")
    assert labels(written) == [("net", "LSUI", "2"), ("net", "U45", "4"), ("udcp", "LSUI", "1")]
    row = written.row(method="net", dataset="LSUI")
    assert (float(row["mean"]), float(row["difference"]), row["images"]) == (20.5, 1.5, "3")
    assert "3 images pooled from 2 folds" in written.text(".md")
    assert written.text(".html").count('<script type="text/plain"') == 9
    assert not written.problems


def test_folds_are_not_pooled_while_one_is_missing(make_run, report):
    make_fold(make_run, 0)
    written = report()
    assert written.row(dataset="LSUI")["images"] == "2"
    assert written.problems == ["net on lsui has 1 of 2 folds, so none is pooled"]
