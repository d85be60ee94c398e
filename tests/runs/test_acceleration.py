import os
import subprocess
import sys

import pytest
import torch

from uie_lightning.bench.subjects import training_config, untrained_model
from uie_lightning.runs.assemble import build_module
from uie_lightning.speed import hardware
from uie_lightning.speed.convolution import FastConv2d
from uie_lightning.speed.layers import fast_layers
from uie_lightning.training import compiling

WIDE = {
    "pcafa_small": ("model.width=16", "data.train_size=64"),
    "dual_attention_small": ("model.width=64", "model.stages=1"),
}


def outcome(folder, results):
    groups = torch.load(folder / "checkpoints/last.ckpt", weights_only=True)["optimizer_states"][0]["param_groups"]
    return results["precision"], bool(groups[0]["fused"])


@pytest.fixture
def with_bfloat16(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    monkeypatch.setattr(hardware, "_LEAST_PARAMETERS", 0)


@pytest.mark.parametrize("model", WIDE)
def test_the_fast_path_trains_to_the_plain_paths_score(hydra_command, tiny, tmp_path, monkeypatch, model):
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    # At the recipe's rate, any difference in rounding grows tenfold in each step.
    overrides = (*tiny, f"model={model}", *WIDE[model], "optim.lr=3e-4")
    fast, plain = (hydra_command("train", tmp_path / str(fast), *overrides, f"fast={fast}") for fast in (True, False))
    assert fast["scores"]["psnr"]["mean"] > fast["input_scores"]["psnr"]["mean"] + 0.2
    assert fast["scores"]["psnr"]["mean"] == pytest.approx(plain["scores"]["psnr"]["mean"], abs=0.05)
    assert (outcome(tmp_path / "True", fast), outcome(tmp_path / "False", plain)) == (
        ("32-true", True),
        ("32-true", False),
    )


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        (["recipe.gradient_clip=null"], ("bf16-mixed", True)),
        (["model=dual_attention_small"], ("bf16-mixed", False)),
        (["trainer.precision=32-true"], ("32-true", True)),
        (["fast=false"], ("32-true", False)),
    ],
)
def test_precision_follows_the_hardware_unless_it_is_named(
    with_bfloat16, hydra_command, tiny, tmp_path, overrides, expected
):
    assert outcome(tmp_path, hydra_command("train", tmp_path, *tiny, "trainer.max_steps=2", *overrides)) == expected


@pytest.mark.parametrize("model", ["pcafa", "dual_attention"])
def test_a_papers_step_is_one_graph_that_never_waits_for_the_device(model):
    smaller = ["model.blocks=1"] if model == "pcafa" else ["model.stages=1", "model.depth=1"]
    config = training_config(model, ["model.width=8", *smaller, "loss.perceptual.pretrained=false"])
    module = build_module(config, untrained_model(config)).eval()
    inputs, targets = torch.rand(2, 2, 3, 32, 32)
    with fast_layers(module.network, module.loss):
        loss, _ = torch.compile(module.objective, backend="eager", fullgraph=True)(inputs, targets, 0)
    assert loss.item() == pytest.approx(module.objective(inputs, targets, 0)[0].item(), rel=1e-4)


def test_training_finishes_without_a_compiler(tiny, tmp_path):
    command = [sys.executable, "-m", "uie_lightning.train", *tiny, "model=uwcnn_small", "compile=true"]
    environment = os.environ | {"CXX": str(tmp_path / "absent"), "TORCHINDUCTOR_CACHE_DIR": str(tmp_path / "cache")}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    assert list(tmp_path.glob("outputs/*/results.json"))


def test_a_gan_gets_the_plain_gradients_from_a_single_image():
    config = training_config("pugan", ["model.width=32", "model.dropout=0", "loss.perceptual.weight=0"])
    module, gradients = build_module(config, untrained_model(config)), []
    inputs, targets = torch.rand(2, 1, 3, 96, 96)
    for networks in ((), (module.network, module.loss)):
        torch.manual_seed(0)
        with fast_layers(*networks):
            loss, _ = module.objective(inputs, targets, 0)
        gradients.append(torch.cat([part.flatten() for part in torch.autograd.grad(loss, list(module.parameters()))]))
    assert (gradients[1] - gradients[0]).norm() < 0.01 * gradients[0].norm()


def test_a_broken_fast_layer_is_named_and_the_run_goes_on_without_it(
    hydra_command, tiny, tmp_path, monkeypatch, capsys
):
    plain = hydra_command("train", tmp_path / "plain", *tiny, "fast=false")
    monkeypatch.setattr(FastConv2d, "_conv_forward", lambda *given: 1.2 * torch.nn.Conv2d._conv_forward(*given))
    results = hydra_command("train", tmp_path / "broken", *tiny)
    assert "Training in plain float32" in capsys.readouterr().err
    assert results["fast_path"].startswith("failed: PCAFANet") and results["scores"] == plain["scores"]


@pytest.mark.parametrize("model", ["tonefield", "ugan"])
def test_every_job_of_a_long_sweep_compiles(hydra_command, tiny, tmp_path, monkeypatch, capsys, model):
    graphs = []

    def backend(graph, inputs):
        graphs.append(graph)
        return graph

    monkeypatch.setattr(
        torch, "compile", lambda function, mode=None, real=torch.compile, **_: real(function, backend=backend)
    )
    monkeypatch.setattr(compiling, "_has_compiler", lambda device: True)
    small = ["model.depth=2", "recipe.module.adversaries.image.critic.width=2"] if model == "ugan" else []
    for width in (2, 4):
        graphs.clear()
        settings = f"model={model}", f"model.width={width}", *small, "compile=true", "trainer.max_steps=1"
        with torch._dynamo.config.patch(recompile_limit=1):
            hydra_command("train", tmp_path / str(width), *tiny, *settings)
        assert graphs and "Nothing could be compiled" not in capsys.readouterr().out
