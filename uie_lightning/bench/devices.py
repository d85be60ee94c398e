"""Checking and timing every path that a GPU takes."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import torch

from uie_lightning.bench.inference import inference_rows
from uie_lightning.bench.processes import isolated
from uie_lightning.bench.subjects import scene, training_config, untrained_model
from uie_lightning.bench.timing import Row, comparison_row, compiled_graphs, median_seconds, wait_for
from uie_lightning.bench.training import training_rows
from uie_lightning.enhance import DEFAULT_MODEL
from uie_lightning.enhance.on_device import correct_frames
from uie_lightning.speed.hardware import gains_from_bfloat16
from uie_lightning.speed.verification import fast_path_fault
from uie_lightning.weights.store import load_model

# Of a trained network, whose correction moves a frame by tens of levels.
_MOST_LEVELS = 1.0


def device_rows(device: torch.device, *, models: Sequence[str], size: int, steps: int, compile: bool) -> Iterator[Row]:
    """`agrees` says whether a fast path gave the plain path's result, and `compiled` whether any graph was compiled.

    An untrained network's output and loss hardly depend on its layers, so each is put to the check that runs use.
    """
    for model in models:
        fault = isolated(partial(_fault, model, device, compile))[0]
        verdict: Row = {"agrees": fault is None} | ({"fault": fault} if fault else {})
        for row in inference_rows(model, size=size, repeats=steps, device=device):
            yield row | verdict
        yield training_rows(model, size=size, batch_size=None, steps=steps, device=device, compile=compile)[0] | verdict
    yield isolated(partial(_frame_row, device, steps, compile))[0]


def _fault(model: str, device: torch.device, compile: bool) -> str | None:
    network = untrained_model(training_config(model)).network
    precision = torch.bfloat16 if gains_from_bfloat16(network, device) else None
    return fast_path_fault(network, device=device, precision=precision, compiled=compile)


def _frame_row(device: torch.device, repeats: int, compile: bool) -> Row:
    pixels = scene(3840, 2160)
    frames = torch.from_numpy(pixels).permute(2, 0, 1)[None].contiguous().to(device)
    network = load_model(DEFAULT_MODEL).network.to(device)
    fast = torch.compile(correct_frames, mode="reduce-overhead", dynamic=False, disable=not compile)

    def run(correct: Callable[..., object]) -> None:
        correct(network, frames)
        wait_for(device)

    ours, plain = median_seconds(partial(run, fast), partial(run, correct_frames), repeats=repeats, warmups=3)
    found = fast(network, frames).cpu().float()
    difference = float((found - correct_frames(network.cpu(), frames.cpu())).square().mean().sqrt())
    row = comparison_row(f"{DEFAULT_MODEL}, 4K frame", ours, baseline="not compiled", baseline_value=plain)
    return row | {
        "per_second": 1 / ours,
        "compiled": compiled_graphs() > 0,
        "difference": difference,
        "agrees": difference < _MOST_LEVELS,
    }
