from types import SimpleNamespace

import pytest

from uie_lightning.training import cpu_budget


def test_the_rate_and_the_stop_follow_processor_time_across_a_resume(monkeypatch):
    readings = iter([100, 101, 150, 7, 57])
    monkeypatch.setattr(cpu_budget, "time", SimpleNamespace(process_time=lambda: next(readings)))
    group = {"initial_lr": 2.0}
    trainer = SimpleNamespace(optimizers=[SimpleNamespace(param_groups=[group])], should_stop=False)

    def step(budget):
        budget.on_train_batch_start(trainer)
        return pytest.approx(group["lr"]), trainer.should_stop

    first, resumed = (cpu_budget.CpuBudget(seconds=100, warmup=0.1) for _ in range(2))
    first.setup(trainer, None, "fit")
    assert [step(first), step(first)] == [(0.2, False), (1.0, False)]
    resumed.setup(trainer, None, "fit")
    resumed.load_state_dict(first.state_dict())
    assert step(resumed) == (0.0, True)
