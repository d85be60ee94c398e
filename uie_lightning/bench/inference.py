"""One forward pass as `enhance` makes it, against plain PyTorch."""

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from omegaconf import DictConfig
from torch import Tensor

from uie_lightning.bench.processes import isolated
from uie_lightning.bench.subjects import scene, training_config, untrained_model
from uie_lightning.bench.timing import Row, comparison_row, device_megabytes, median_seconds, wait_for
from uie_lightning.bench.unaided import UNAIDED, unaided
from uie_lightning.enhance.tensors import to_batch
from uie_lightning.export.networks import convert_to_int8, export_onnx
from uie_lightning.speed.hardware import reuse_freed_memory
from uie_lightning.speed.inference import infer
from uie_lightning.weights.store import load_model

BASELINE = "plain float32"


@dataclass(frozen=True)
class _Pass:
    seconds: float
    output: np.ndarray
    device_peak: float | None


def inference_rows(
    model: str, *, size: int, repeats: int, device: torch.device, openvino: bool = False, against_unaided: bool = False
) -> list[Row]:
    """`difference` is from the baseline's output: the RMS, in 8-bit levels."""
    config = training_config(model)
    measure = partial(_measure, size=size, repeats=repeats, device=device)
    with tempfile.TemporaryDirectory() as scratch:
        ways: dict[str, DictConfig | Path] = {"PyTorch": config}
        if openvino:
            ways |= isolated(partial(_export, config, size, Path(scratch)))[0]
        # Ours runs between the baselines and after the long compile, so that all three meet the same load.
        tuned = {UNAIDED: isolated(partial(measure, config, baseline=UNAIDED))} if against_unaided else {}
        passes = {name: isolated(partial(measure, way, baseline=None)) for name, way in ways.items()}
        baselines = {BASELINE: isolated(partial(measure, config, baseline=BASELINE))} | tuned
    return [
        comparison_row(
            f"{model}, {size}×{size}, {name}",
            ours.seconds,
            baseline=baseline,
            baseline_value=plain.seconds,
            peak_mb=ours.device_peak or peak,
            baseline_peak_mb=plain.device_peak or plain_peak,
            difference=255 * float(np.sqrt(np.square(ours.output - plain.output).mean())),
        )
        for baseline, (plain, plain_peak) in baselines.items()
        for name, (ours, peak) in passes.items()
    ]


def _export(config: DictConfig, size: int, folder: Path) -> dict[str, Path]:
    model, files = untrained_model(config), {"OpenVINO": folder / "float.onnx", "OpenVINO int8": folder / "int8.onnx"}
    model.network.eval()
    export_onnx(model, files["OpenVINO"], size=(size, size))
    shutil.copyfile(files["OpenVINO"], files["OpenVINO int8"])
    convert_to_int8(model, files["OpenVINO int8"], [_picture(size, seed) for seed in (1, 2)])
    return files


def _measure(way: DictConfig | Path, *, baseline: str | None, size: int, repeats: int, device: torch.device) -> _Pass:
    model = load_model(way) if isinstance(way, Path) else untrained_model(way)
    network, images = model.network.eval().to(device), _picture(size, 0).to(device)
    outputs: list[Tensor] = []
    forward: Callable[[Tensor], Tensor] = network
    if baseline is None:
        reuse_freed_memory()
        forward = partial(infer, network)
    elif baseline == UNAIDED:
        forward = unaided(network, network, network, device)

    @torch.no_grad()
    def run() -> None:
        outputs[:] = [forward(images).float()]
        wait_for(device)

    (seconds,) = median_seconds(run, repeats=repeats, warmups=2)
    return _Pass(seconds, outputs[0].clamp(0, 1).numpy(force=True), device_megabytes(device))


def _picture(size: int, seed: int) -> Tensor:
    return to_batch(scene(size, size, seed)).contiguous()
