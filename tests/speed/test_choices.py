import pytest
import torch
from torch import nn

from uie_lightning.speed import choices, convolution
from uie_lightning.speed.layers import fast_layers


@pytest.fixture
def choose(monkeypatch, tmp_path):
    """Chooses on a machine whose clock moves by the given seconds for each algorithm."""
    monkeypatch.setenv("UIE_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(choices, "_chosen", {})
    monkeypatch.setattr(choices, "_kept", {})
    spent = []
    monkeypatch.setattr(choices, "perf_counter", lambda: sum(spent))
    return lambda **seconds: choices.choose(
        "task", ["a", "b"], guess="a", trial=lambda name: spent.append(seconds[name])
    )


@pytest.mark.parametrize(("seconds", "winner"), [(0.5, "b"), (0.99, "a"), (2, "a")])
def test_the_clearly_faster_wins_and_later_processes_time_nothing(choose, seconds, winner):
    assert choose(a=1, b=seconds) == winner
    choices._chosen.clear()
    assert choose() == winner and choices.chosen_algorithms() == {"task": winner}


def test_a_resumed_run_keeps_its_choices_on_another_machine(choose):
    assert choose(a=1, b=2) == "a"
    choices.keep_algorithms({"task": "b"})
    assert choose() == "b" and choices.chosen_algorithms() == {"task": "b"}
    choices.keep_algorithms({"task": "one of another release"})
    assert choose() == "a"


def test_a_deterministic_run_does_not_depend_on_any_timing(choose, monkeypatch):
    assert choose(a=2, b=1) == "b"
    monkeypatch.setattr(torch, "are_deterministic_algorithms_enabled", lambda: True)
    assert choose() == "a"


def test_a_damaged_or_unwritable_cache_costs_only_a_timing(choose, monkeypatch, tmp_path):
    choose(a=2, b=1)
    (entry,) = tmp_path.glob("algorithms/*")
    entry.write_bytes(b"\xff")
    for folder in (tmp_path, entry):
        choices._chosen.clear()
        monkeypatch.setenv("UIE_CACHE_DIR", str(folder))
        assert choose(a=1, b=2) == "a"


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
def test_timing_a_layer_changes_neither_its_result_nor_the_random_state(choose, monkeypatch, mode):
    monkeypatch.setattr(convolution, "_LEAST_TIMED", 0)
    layer, features = nn.Conv2d(16, 16, 3, padding=1, padding_mode="reflect"), torch.randn(2, 16, 9, 14)
    state = torch.get_rng_state()
    with mode(), fast_layers(layer):
        output = layer(features)
    torch.testing.assert_close(output, layer(features))
    assert len(choices.chosen_algorithms()) == 1 and torch.equal(state, torch.get_rng_state())


def test_a_layer_is_timed_under_mixed_precision(choose, monkeypatch):
    monkeypatch.setattr(convolution, "_LEAST_TIMED", 0)
    layer, features = nn.Conv2d(16, 16, 3), torch.randn(2, 16, 9, 14, requires_grad=True)
    with fast_layers(layer), torch.autocast("cpu", torch.bfloat16):
        output = layer(features)
    torch.testing.assert_close(output.float(), layer(features), atol=0.03, rtol=0)
    assert "mixed True, gradients [True, True]" in next(iter(choices.chosen_algorithms()))
