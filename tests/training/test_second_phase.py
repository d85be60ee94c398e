import pytest
import torch

from uie_lightning.losses.summed import SummedError
from uie_lightning.training.second_phase import two_step_decays


def test_the_rates_are_those_of_the_authors_two_programs():
    optimizer = torch.optim.Adam([torch.zeros(1, requires_grad=True)], 5e-4)
    options = {"epochs": 40, "factor": 0.8, "start": 0.75, "second_rate": 0.4, "second_epochs": 50}
    (share,) = two_step_decays(optimizer, total_steps=1600, steps_per_epoch=2, **options).lr_lambdas
    rates = [5e-4 * share(2 * epoch) for epoch in (39, 40, 599, 600, 649, 650)]
    assert rates == pytest.approx([5e-4, 4e-4, 5e-4 * 0.8**14, 2e-4, 2e-4, 1.6e-4])


def test_one_command_trains_both_phases(hydra_command, tiny, tmp_path, monkeypatch):
    powers, forward = [], SummedError.forward
    monkeypatch.setattr(SummedError, "forward", lambda term, a, b: powers.append(term.power) or forward(term, a, b))
    small = ["model.width=2", "model.image_size=32", "model.depth=1", "recipe.module.adversaries.image.weight=0"]
    run = ["loss.perceptual.weight=0", "loss.ssim.weight=0", "trainer.max_steps=8", "fast=false"]
    hydra_command("train", tmp_path, *tiny, "model=ushape", *small, *run)
    assert powers[::4] == [2] * 6 + [1] * 2
    (optimizer,) = torch.load(tmp_path / "checkpoints/last.ckpt", weights_only=True)["optimizer_states"]
    assert optimizer["state"][0]["step"] == 2 and optimizer["param_groups"][0]["lr"] == pytest.approx(2e-4)
