"""Testing a model, and writing and showing what came of it."""

import shutil
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from lightning import Trainer

from uie_lightning.data.datamodule import EnhancementDataModule
from uie_lightning.metrics.scoring import Scorer
from uie_lightning.networks.cost import count_multiply_adds, count_parameters
from uie_lightning.results.files import write_results
from uie_lightning.results.leaks import select_test_images
from uie_lightning.results.table import print_results
from uie_lightning.results.testing import score_network
from uie_lightning.runs.provenance import provenance
from uie_lightning.speed.hardware import reuse_freed_memory
from uie_lightning.speed.layers import fast_layers
from uie_lightning.weights.onnx_network import OnnxNetwork
from uie_lightning.weights.store import StoredModel


def score_and_record(
    model: StoredModel,
    data: EnhancementDataModule,
    *,
    scorer: Scorer,
    folder: Path,
    trainer: Trainer,
    fast: bool,
    save_images: bool,
    details: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """`trainer` gives the device, and the count or share of the batches to score."""
    device, limit_batches = trainer.strategy.root_device, trainer.limit_test_batches
    selection = select_test_images(model, data)
    loader = data.loader(selection.names)
    batches = limit_batches if isinstance(limit_batches, int) else round(limit_batches * len(loader))
    batches = min(max(batches, 1), len(loader))
    # An evaluation can be repeated, and must not leave the scores or pictures of an earlier one among its own.
    (folder / "results.json").unlink(missing_ok=True)
    shutil.rmtree(folder / "pictures", ignore_errors=True)
    pictures = folder / "pictures" if save_images else None
    if fast:
        reuse_freed_memory()
    with fast_layers(model.network) if fast else nullcontext():
        images, seconds = score_network(
            model.network, loader, scorer, device=device, pictures=pictures, batches=batches, seen=set(selection.seen)
        )
    kinds = [kind for kind in ("input", "output", "reference") if (folder / "pictures" / kind).is_dir()]
    is_countable = not isinstance(model.network, OnnxNetwork)
    recorded = {
        "seed": model.seed,
        "subset": data.source.is_subset or selection.is_partial or batches < len(loader),
        "own_split": selection.own_split,
        **data.source.notes,
        "parameters": count_parameters(model.network) if is_countable else None,
        "multiply_adds": count_multiply_adds(model.network, data.image_size or 256) if is_countable else None,
        "seconds_per_image": seconds,
        "pictures": {kind: f"pictures/{kind}" for kind in kinds},
        **provenance(device),
        **(details or {}),
    }
    protocol = {"image_size": data.image_size or "native", **scorer.protocol}
    return write_results(
        folder,
        images,
        method=_label(model, data.source.name),
        dataset=data.source.name,
        protocol=protocol,
        details=recorded,
        metrics=scorer.metrics,
    )


def _label(model: StoredModel, dataset: str) -> str:
    """Reports pool runs of one label as seeds, so a model from another dataset has to say which."""
    trained_on = model.split["dataset"] if model.split else dataset
    return model.method if trained_on == dataset or trained_on in model.method else f"{model.method} from {trained_on}"


def show(results: dict[str, Any], folder: Path) -> None:
    print_results(results)
    if flawed := results.get("flawed_depth_maps"):
        print(f"Scenes left out for a flawed depth map: {flawed}")
    print(f"Results:  {folder}")
    if results["pictures"]:
        print(f"Pictures: {folder / 'pictures'}")
