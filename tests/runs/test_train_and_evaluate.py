import json
import shutil

import pandas as pd
import pytest
import torch

from uie_lightning.data.image_files import read_rgb
from uie_lightning.weights.store import load_model

NAMES = [f"{number}.png" for number in range(20)]


def psnr(results):
    return results["scores"]["psnr"]["mean"]


@pytest.fixture(scope="module")
def pairs(tmp_path_factory, write_pictures):
    root = tmp_path_factory.mktemp("pairs")
    write_pictures(root / "in", NAMES, tint=(0.3, 0.9, 1))
    write_pictures(root / "ref", NAMES)
    return root


def paired(root):
    return "data=paired", f"data.inputs={root}/in", f"data.references={root}/ref"


@pytest.fixture(scope="module")
def command(pairs, tiny):
    return (*paired(pairs), *tiny[1:], "trainer.max_epochs=4", "model.width=6", "data.test_share=0.25")


@pytest.fixture(scope="module")
def run(tmp_path_factory, hydra_command, command):
    folder = tmp_path_factory.mktemp("run")
    return folder, hydra_command("train", folder, *command)


def test_a_run_learns_and_fills_its_folder(run):
    folder, results = run
    assert psnr(results) > results["input_scores"]["psnr"]["mean"] + 1
    assert {"seed", "versions", "git_commit", "hardware", "protocol"} <= results.keys()
    assert all((folder / name).exists() for name in ("config.yaml", "checkpoints/last.ckpt", "preview.png"))
    assert list(pd.read_csv(folder / "per_image.csv").name) == json.loads((folder / "split.json").read_text())["test"]
    assert {"train/l1", "train/ssim", "val/psnr"} <= set(pd.read_csv(folder / "logs/metrics.csv"))


def test_scores_are_those_of_the_saved_pictures(run):
    row = pd.read_csv(run[0] / "per_image.csv").iloc[0]
    output, reference = (
        read_rgb(run[0] / "pictures" / kind / row["name"]).double() for kind in ("output", "reference")
    )
    assert row.psnr == pytest.approx(10 * (255**2 / (output - reference).square().mean()).log10().item())


def test_a_moved_checkpoint_scores_the_same_on_its_own_split(run, pairs, hydra_command, tmp_path):
    moved = shutil.copy(run[0] / "checkpoints/best.ckpt", tmp_path / "moved.ckpt")
    assert torch.load(moved, weights_only=True)["uie_lightning"]["arguments"]["width"] == 6
    results = hydra_command("evaluate", tmp_path / "out", f"checkpoint={moved}", *paired(pairs), "data.split_seed=9")
    assert (results["test_set"], psnr(results)) == (run[1]["test_set"], pytest.approx(psnr(run[1])))


def test_a_set_is_scored_whole_with_its_unseen_images_beside_it(run, pairs, hydra_command, tmp_path, capsys):
    for side in ("in", "ref"):
        (tmp_path / side).mkdir()
        for name in NAMES:
            shutil.copy(pairs / side / name, tmp_path / side / f"copy-{name}")
    checkpoint = f"checkpoint={run[0]}/checkpoints/best.ckpt"
    results = hydra_command("evaluate", tmp_path / "out", checkpoint, *paired(tmp_path), "data.test_share=1")
    assert (results["image_count"], results["duplicates_in_training"]) == (20, 15)
    assert psnr(results["unseen"]) == pytest.approx(psnr(run[1]))
    assert pd.read_csv(tmp_path / "out/per_image.csv").seen.sum() == 15
    assert "trained on 15 of these images" in capsys.readouterr().out


def test_fine_tuning_starts_from_the_weights_and_remembers_their_images(run, pairs, hydra_command, tiny, tmp_path):
    parent = run[0] / "checkpoints/best.ckpt"
    overrides = (*paired(pairs), *tiny[1:], f"init_from={parent}", "optim.lr=1e-12", "data.test_share=0.5")
    results = hydra_command("train", tmp_path, *overrides)
    assert (results["duplicates_in_training"], psnr(results["unseen"])) == (5, pytest.approx(psnr(run[1]), abs=1e-3))
    assert set(load_model(parent).trained_on) <= set(load_model(tmp_path / "checkpoints/best.ckpt").trained_on)


def test_a_finished_run_is_skipped_and_another_config_is_refused(run, hydra_command, command):
    before = {path: path.stat().st_mtime_ns for path in run[0].rglob("*.ckpt")}
    assert hydra_command("train", run[0], *command) == run[1]
    with pytest.raises(SystemExit, match=r"another optim\.lr"):
        hydra_command("train", run[0], *command, "optim.lr=0.1")
    assert before == {path: path.stat().st_mtime_ns for path in run[0].rglob("*.ckpt")}


@pytest.mark.parametrize(
    "override",
    [
        "trainer.fast_dev_run=true",
        "trainer.max_steps=2",
        "trainer.enable_checkpointing=false",
        "trainer.limit_val_batches=0",
        "trainer.accumulate_grad_batches=2",
        "data.val_share=0",
        "model=dual_attention_small",
        "model=identity",
    ],
)
def test_other_settings_end_with_results(hydra_command, tiny, tmp_path, override):
    results = hydra_command("train", tmp_path, *tiny, override)
    rows = pd.read_csv(tmp_path / "per_image.csv")
    assert psnr(results) == pytest.approx(rows.psnr.mean()) and len(rows) == results["image_count"] > 0
    # The scores are those of the weights that were saved, or of the input where there are none.
    network = load_model("identity" if "identity" in override else tmp_path / "checkpoints/best.ckpt").network
    before, after = (read_rgb(tmp_path / "pictures" / kind / rows.name[0]) for kind in ("input", "output"))
    assert (network(before[None] / 255).clamp(0, 1) * 255 - after).abs().max() < 1


@pytest.mark.parametrize(("override", "last_step"), [("trainer.max_epochs=2", 9), ("trainer.max_steps=2", 1)])
def test_the_final_weights_are_always_validated(hydra_command, tiny, tmp_path, override, last_step):
    hydra_command("train", tmp_path, *tiny, "recipe.validate_every=20", override)
    assert list(pd.read_csv(tmp_path / "logs/metrics.csv").dropna(subset="val/psnr").step) == [last_step]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["optim.lr=1e30", "trainer.max_epochs=3"], r"l1 and ssim loss is not finite.*reef-"),
        (["optim.lr=-1"], "AdamW: Invalid learning rate"),
        (["model.width=5"], "width must be even"),
        (["data.scenes=2"], "too few images"),
        (["trainer.accelerator=abacus"], "abacus"),
    ],
)
def test_faults_end_in_one_line(hydra_command, tiny, tmp_path, overrides, message):
    with pytest.raises(SystemExit, match=message):
        hydra_command("train", tmp_path, *tiny, *overrides)


def test_raw_u45_needs_no_checkpoint_and_shows_its_thirds(hydra_command, shared_data, tmp_path):
    results = hydra_command("evaluate", tmp_path, "model=identity", "data=u45", "scores.save_images=false")
    means = [results["scores"][name]["mean"] for name in ("uiqm", "uciqe", "niqe", "brisque")]
    assert means == pytest.approx([2.5551, 0.4814, 4.4797, 8.8816], abs=5e-3)
    assert set(results["groups"]) == {"green", "blue", "haze"}


def test_a_users_extra_pairs_are_scored_whole_under_their_own_name(pairs, hydra_command, tiny, tmp_path):
    extra = "+data@also_test.reef=paired", f"also_test.reef.inputs={pairs}/in", f"also_test.reef.references={pairs}/ref"
    own = hydra_command("train", tmp_path, *tiny, *extra)
    results = json.loads((tmp_path / "also/reef/results.json").read_text())
    assert [results[key] for key in ("dataset", "image_count", "trained_on", "water")] == ["reef", 20, "demo", None]
    assert (own["method"], own["weights"], own["water"]) == (results["method"], results["weights"], "paper")


def test_paths_and_names_stay_as_they_were_typed(pairs, hydra_command, tiny, tmp_path, monkeypatch):
    shutil.copytree(pairs / "in", tmp_path / "2024_01")
    shutil.copytree(pairs / "ref", tmp_path / "Tauchgänge (2)")
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    data = "data=paired", "data.inputs=2024_01", "data.references=~/Tauchgänge (2)"
    assert hydra_command("evaluate", tmp_path / "out", "model=identity", *data, "method=1e3")["method"] == "1e3"


def test_a_plain_state_dict_is_evaluated_and_fine_tuned(run, pairs, hydra_command, command, tmp_path):
    torch.save(load_model(run[0] / "checkpoints/best.ckpt").network.state_dict(), tmp_path / "theirs.pth")
    data = *paired(pairs), "data.test_share=0.25", "data.image_size=32"
    theirs = "model=pcafa_small", "model.width=6", f"weights={tmp_path}/theirs.pth"
    assert psnr(hydra_command("evaluate", tmp_path / "scored", *theirs, *data)) == pytest.approx(psnr(run[1]))
    tuned = hydra_command("train", tmp_path / "tuned", *command, f"init_from={tmp_path}/theirs.pth", "optim.lr=1e-12")
    assert psnr(tuned) == pytest.approx(psnr(run[1]), abs=1e-3)
