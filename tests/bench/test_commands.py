import json
from functools import partial

import pytest
import torch

from uie_lightning.bench import commands, devices, inference, training
from uie_lightning.bench.timing import comparison_row
from uie_lightning.bench.unaided import UNAIDED
from uie_lightning.errors import UserError
from uie_lightning.speed import attention


@pytest.fixture
def bench(uie, tmp_path):
    def run(*arguments):
        uie("bench", *arguments, "--json", tmp_path / "rows.json")
        rows = json.loads((tmp_path / "rows.json").read_text())
        assert all(row["speedup"] == pytest.approx(row["baseline_value"] / row["value"]) for row in rows)
        return rows

    return run


@pytest.mark.parametrize("model", ["pcafa_small", "funie_gan_small"])
def test_both_sides_train_the_same_thing(bench, model):
    step, whole = bench("train", "--model", model, "--size", 64, "--steps", 2, "--batch-size", 2)
    assert whole["loss"] == pytest.approx(whole["baseline_loss"], rel=0.05)
    assert min(step["peak_mb"], step["baseline_peak_mb"], step["waiting_share"]) > 0


def test_inference_rows_say_how_far_each_way_is_from_the_baseline(bench):
    rows = bench("infer", "--model", "waternet", "--size", 32, "--repeats", 1, "--openvino")
    assert [row["name"].rpartition(", ")[2] for row in rows] == ["PyTorch", "OpenVINO", "OpenVINO int8"]
    assert all(row["difference"] < 2 for row in rows)


def test_commands_are_timed_in_order_and_one_that_fails_is_named(bench, monkeypatch):
    quick = {name: commands._COMMANDS[name] for name in (commands._REFUSED, "synthesize", "enhance")}
    monkeypatch.setattr(commands, "_COMMANDS", quick)
    monkeypatch.setattr(commands, "median_seconds", lambda *_, **__: [1.0])
    assert [row["name"] for row in bench("commands", "--scenes", 10)] == [f"{name}, 30 pairs" for name in quick]
    monkeypatch.setattr(commands, "_COMMANDS", {"enhance": quick["enhance"]})
    with pytest.raises(UserError, match=r"uie enhance pairs/input .* exit code"):
        bench("commands", "--scenes", 10)


def test_a_dataset_is_read_cold_and_warm(bench):
    assert len(bench("data", "--pairs", 20, "--size", 32)) == 3


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_every_device_path_agrees_with_plain_pytorch(bench, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")
    options = ["--model", "uwcnn", "--size", 32, "--no-compile"] if device == "cpu" else []
    first, *others = bench("gpu", "--device", device, "--steps", 2, *options)
    assert all(row["agrees"] for row in (first, *others))
    assert others[0]["compiled"] == others[-1]["compiled"] == (device == "cuda")


def test_a_broken_layer_fails_the_device_check(bench, monkeypatch):
    row = comparison_row("row", 1, baseline="plain", baseline_value=1)
    monkeypatch.setattr(devices, "isolated", lambda work: (work(), 0))
    for name in ("inference_rows", "training_rows"):
        monkeypatch.setattr(devices, name, lambda *_, **__: [row])
    monkeypatch.setattr(devices, "_frame_row", lambda *_: row | {"agrees": True})
    monkeypatch.setattr(attention, "_scores", lambda query, *rest, scores=attention._scores: scores(0 * query, *rest))
    with pytest.raises(UserError, match=r"DualAttentionNet's layer .*attn: the output"):
        bench("gpu", "--device", "cpu", "--model", "dual_attention_small", "--no-compile")


def test_the_unaided_baseline_runs_the_same_network(monkeypatch):
    monkeypatch.setattr(inference, "isolated", lambda work: (work(), 0))
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend="eager"))
    rows = inference.inference_rows("uwcnn", size=32, repeats=1, device=torch.device("cpu"), against_unaided=True)
    assert [row["baseline"] for row in rows] == [inference.BASELINE, UNAIDED]
    assert all(row["difference"] < 0.01 for row in rows)


def test_the_unaided_baseline_trains_compiled(monkeypatch, tmp_path):
    monkeypatch.setenv("UIE_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(training, "isolated", lambda work: (work(), 0))
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend="eager"))
    options = {"size": 32, "batch_size": 1, "steps": 2, "device": torch.device("cpu")}
    torch.compiler.reset()
    step, _, row = training.training_rows("uwcnn", **options, against_unaided=True)
    assert (row["baseline"], row["baseline_compiled"], step["compiled"]) == (UNAIDED, True, False)


@pytest.mark.parametrize(("model", "message"), [("udcp", "no weights"), ("pcfa", "not one of")])
def test_a_method_that_cannot_be_timed_is_named(bench, model, message):
    with pytest.raises(UserError, match=message):
        bench("train", "--model", model)
