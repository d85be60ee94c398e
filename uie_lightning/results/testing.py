"""Scoring a model on test images: one process, full precision, so that every image counts exactly once."""

import time
from collections.abc import Container, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import torch
from rich.console import Console
from rich.progress import track
from torch import nn
from torch.utils.data import DataLoader

from uie_lightning.data.batches import as_images
from uie_lightning.data.image_files import write_png
from uie_lightning.data.source import Sample
from uie_lightning.imaging.colour import quantise
from uie_lightning.imaging.fingerprint import fingerprint
from uie_lightning.metrics.results import ScoredImage
from uie_lightning.metrics.scoring import Scorer


@torch.no_grad()
def score_network(
    network: nn.Module,
    loader: DataLoader[Sample],
    scorer: Scorer,
    *,
    device: torch.device,
    pictures: Path | None,
    batches: int,
    seen: Container[str],
) -> tuple[list[ScoredImage], float]:
    """Each image's scores beside those of its input, and the network's seconds per image. `seen` names items."""
    network.eval().to(device)
    scored: list[ScoredImage] = []
    seconds = 0.0
    console = Console(stderr=True)
    loaded = map(as_images, islice(loader, batches))
    for batch in track(loaded, "Testing", batches, console=console, disable=not console.is_terminal):
        start = time.perf_counter()
        with without_tensor_float():
            outputs = network(batch["input"].to(device)).cpu()
        seconds += time.perf_counter() - start
        inputs, references = quantise(batch["input"]), batch.get("target")
        scores = zip(scorer(outputs, references), scorer(inputs, references), strict=True)
        for index, (after, before) in enumerate(scores):
            name = batch["name"][index]
            # `uie score` sees references but not always inputs, and reports join the two by fingerprint.
            identity = fingerprint(inputs[index] if references is None else quantise(references[index]))
            group = batch["group"][index] or None
            scored.append(ScoredImage(name, identity, group, after, before, batch["item"][index] in seen))
            for kind, images in (("input", inputs), ("output", outputs), ("reference", references)):
                if pictures is not None and images is not None:
                    write_png(quantise(images[index]), (pictures / kind / name).with_suffix(".png"))
    return scored, seconds / len(scored)


@contextmanager
def without_tensor_float() -> Iterator[None]:
    """By default cuDNN rounds the inputs of float32 convolutions to ten bits."""
    allowed, torch.backends.cudnn.allow_tf32 = torch.backends.cudnn.allow_tf32, False
    try:
        yield
    finally:
        torch.backends.cudnn.allow_tf32 = allowed
