import json
import subprocess
import sys

import pytest
import torch
from hydra import compose, initialize_config_dir
from lightning import Callback, Trainer
from torch.utils.data import DataLoader

from uie_lightning.configs import CONFIG_FOLDER
from uie_lightning.runs.assemble import build_module, create
from uie_lightning.weights.store import StoredModel

GANS = ["funie_gan", "ugan", "ushape", "pugan"]
SMALLER = {
    "ugan": ["model.depth=5"],
    "ushape": ["model.image_size=64", "model.depth=1"],
    "pugan": ["model.physics_width=4", "model.physics_size=16"],
}


def tiny(model, loss=None):
    loss = loss or model
    critics = ["image", "depth"] if loss == "pugan" else ["image"] if loss in GANS else []
    return [
        f"model={model}",
        "model.width=4",
        *SMALLER.get(model, []),
        f"loss={loss}",
        "loss.perceptual.weight=0",
        *(["recipe.callbacks.physics.generated=true"] if "pugan" in (model, loss) else []),
        *(f"recipe.module.adversaries.{name}.critic.width=4" for name in critics),
    ]


def build(*overrides):
    torch.manual_seed(0)
    with initialize_config_dir(str(CONFIG_FOLDER), version_base="1.3"):
        config = compose("train", list(overrides))
    return build_module(config, StoredModel(network=create(config.model), class_name="", arguments={}, method=""))


def fit(module, *, resume=None, max_epochs=5, **options):
    pictures = torch.rand(6, 2, 3, 64, 64, generator=torch.Generator().manual_seed(1))
    samples = [{"name": "noise", "input": raw, "target": reference} for raw, reference in pictures]
    quiet = {
        "logger": False,
        "enable_checkpointing": False,
        "enable_progress_bar": False,
        "enable_model_summary": False,
    }
    trainer = Trainer(accelerator="cpu", max_epochs=max_epochs, **quiet, **options)
    trainer.fit(
        module, DataLoader(samples, batch_size=2, generator=torch.Generator()), ckpt_path=resume, weights_only=True
    )
    return trainer


def flattened(module):
    return torch.nn.utils.parameters_to_vector(module.parameters()).detach()


@pytest.mark.parametrize("model", GANS)
def test_the_adversarial_gradient_alone_reaches_every_weight_of_the_generator(model):
    module = build(*tiny(model))
    module.loss.weights = dict.fromkeys(module.loss.weights, 0.0)
    fit(module, max_steps=1)
    assert all(weight.grad is not None and weight.grad.isfinite().all() for weight in module.parameters())
    first, last = next(module.network.encoder.parameters()), next(module.network.head.parameters())
    assert first.grad.any()
    assert last.grad.any()


@pytest.mark.parametrize("batches_per_step", [1, 2])
def test_the_generator_rests_between_its_turns_while_the_critic_learns(batches_per_step):
    module, history = build(*tiny("ugan"), "recipe.module.critic_steps=3"), {}

    class Record(Callback):
        def on_train_batch_end(self, trainer, *_):
            history[trainer.global_step] = flattened(module.network), flattened(module.adversaries)

    history[0] = flattened(module.network), flattened(module.adversaries)
    fit(module, max_steps=4, accumulate_grad_batches=batches_per_step, callbacks=[Record()])
    moved = [[not torch.equal(history[step][who], history[step + 1][who]) for step in range(4)] for who in (0, 1)]
    assert moved == [[True, False, False, True], [True] * 4]


def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(tmp_path):
    unbroken, stopped, resumed = (build(*tiny("ugan")) for _ in range(3))
    fit(unbroken, max_epochs=2)
    fit(stopped, max_epochs=1).save_checkpoint(tmp_path / "last.ckpt", weights_only=False)
    fit(resumed, max_epochs=2, resume=tmp_path / "last.ckpt")
    assert torch.equal(flattened(resumed), flattened(unbroken))


@pytest.mark.parametrize("model", [*GANS, "waternet"])
def test_mixed_precision_gives_finite_new_weights(model):
    module = build(*tiny(model))
    before = flattened(module)
    fit(module, max_steps=2, precision="bf16-mixed", gradient_clip_val=1.0)
    assert flattened(module).isfinite().all()
    assert not torch.equal(flattened(module), before)


@pytest.mark.parametrize(
    ("model", "loss", "terms"),
    [
        ("ushape", "liteenhance", {"mse", "ssim"}),
        ("pugan", "uwcnn", {"mse", "ssim"}),
        ("uwcnn", "ushape", {"pixel", "ssim", "lab", "lch", "image_adversarial", "image_critic"}),
        ("uwcnn", "ugan_p", {"l1", "gradient", "image_adversarial", "image_critic"}),
        (
            "uwcnn",
            "pugan",
            {"l1", "gradient", "image_adversarial", "image_critic", "depth_adversarial", "depth_critic"},
        ),
    ],
)
def test_another_models_loss_brings_its_own_critics_and_no_others(model, loss, terms):
    trainer = fit(build(*tiny(model, loss)), max_steps=1)
    assert set(trainer.callback_metrics) == {f"train/{name}" for name in {"loss", *terms}}


def test_pugan_pretrains_trains_and_tests_on_two_processes(tmp_path):
    run = ["trainer=ddp", "trainer.accelerator=cpu", "trainer.devices=2", "trainer.max_steps=3", "logger=csv"]
    data = ["data.scenes=20", "data.batch_size=2", "data.image_size=64", "scores.names=[psnr]"]
    command = [sys.executable, "-m", "uie_lightning.train", *tiny("pugan"), *run, *data, "hydra.run.dir=run"]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=600)
    assert json.loads((tmp_path / "run" / "results.json").read_text())["scores"]["psnr"]["count"] > 0
    weights = torch.load(tmp_path / "run" / "checkpoints" / "last.ckpt", weights_only=True)["state_dict"]
    # Three steps of pretraining, and none afterwards.
    assert weights["network.physics.mix.1.num_batches_tracked"] == 3
