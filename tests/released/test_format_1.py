"""format_1.zip was written by commit 1d6da0c: a run of a tiny PCAFA-Net on the demo data, two exports, and the output
of each of the three for one picture."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from uie_lightning.runs.run import Run
from uie_lightning.weights.store import load_model, model_digest, save_weights

CHECKPOINT = "run/checkpoints/best.ckpt"


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(Path(__file__).with_name("format_1.zip"), folder)
    return folder


@pytest.mark.parametrize("name", [CHECKPOINT, "dual_attention.safetensors", "uwcnn.onnx"])
def test_its_models_give_the_same_pixels(released, name):
    outputs = load_file(released / "outputs.safetensors")
    # OpenVINO computes in bfloat16 where it can.
    tolerance = 0.01 if name.endswith(".onnx") else 1e-5
    torch.testing.assert_close(
        load_model(released / name).network(outputs["input"]), outputs[name], atol=tolerance, rtol=0
    )


def test_a_migrated_model_is_saved_whole_and_known_to_old_ledgers(released, tmp_path):
    model = load_model(released / CHECKPOINT)
    save_weights(model, tmp_path / "again.safetensors")
    again = load_model(tmp_path / "again.safetensors")
    assert again.arguments["norm"] == "instance"
    assert model_digest(model) == model_digest(again) == "8afef8cdaa664f79"


def test_its_run_folder_is_read_reported_and_scores_the_same(released, hydra_command, uie, tmp_path):
    saved = json.loads((released / "run/results.json").read_text())
    assert Run(released / "run").scores.psnr.mean() == pytest.approx(saved["scores"]["psnr"]["mean"])
    results = hydra_command(
        "evaluate", tmp_path / "now", f"checkpoint={released / CHECKPOINT}", "data=demo", "data.scenes=8"
    )
    assert results["test_set"] == saved["test_set"]
    for name in ("psnr", "ssim", "uiqm"):
        assert results["scores"][name]["mean"] == pytest.approx(saved["scores"][name]["mean"], abs=2e-3)
    assert uie("report", released / "run", "-o", tmp_path / "report.html").exit_code == 0
    assert f"{saved['scores']['psnr']['mean']:.2f}" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_its_run_folder_is_never_written_over_and_can_be_trained_on(released, hydra_command, tiny, tmp_path):
    with pytest.raises(SystemExit, match="holds a run with another"):
        hydra_command("train", released / "run", *tiny)
    assert hydra_command("train", tmp_path, *tiny, f"init_from={released / CHECKPOINT}")["parameters"] < 10_000
