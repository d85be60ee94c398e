import pytest
import torch

from uie_lightning.training.schedules import cosine, step_decay


def rates(schedule, steps, **arguments):
    optimizer = torch.optim.SGD([torch.zeros(1)], lr=1e-4)
    scheduler = schedule(optimizer, total_steps=steps, steps_per_epoch=2, **arguments)
    seen = []
    for _ in range(steps):
        seen.append(optimizer.param_groups[0]["lr"])
        optimizer.step()
        scheduler.step()
    return seen


def test_cosine_runs_from_the_rate_to_the_final_one():
    assert rates(cosine, 3, final_lr=1e-6) == pytest.approx([1e-4, 5.05e-5, 1e-6])
    assert rates(cosine, 4, warmup=0.5) == pytest.approx([5e-5, 1e-4, 1e-4, 0])


def test_step_decay_counts_epochs():
    assert rates(step_decay, 9, epochs=2, factor=0.5) == pytest.approx([1e-4] * 4 + [5e-5] * 4 + [2.5e-5])
