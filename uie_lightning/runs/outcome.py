"""Testing a model, and writing and showing what came of it."""

import shutil
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lightning import Trainer

from uie_lightning.data.datamodule import EnhancementDataModule
from uie_lightning.data.splits import stable_hash
from uie_lightning.metrics.scoring import Scorer
from uie_lightning.networks.cost import count_multiply_adds, count_parameters
from uie_lightning.results.files import write_results
from uie_lightning.results.leaks import select_test_images
from uie_lightning.results.table import print_results
from uie_lightning.results.testing import score_network
from uie_lightning.runs.acceleration import fast_path_note
from uie_lightning.runs.folder import relabel
from uie_lightning.runs.identity import code_of
from uie_lightning.runs.job import Job
from uie_lightning.runs.launching import is_leader
from uie_lightning.runs.provenance import provenance
from uie_lightning.runs.run import Run
from uie_lightning.runs.scorer import build_scorer
from uie_lightning.speed.hardware import reuse_freed_memory
from uie_lightning.speed.inference import proven_layers
from uie_lightning.weights.onnx_network import OnnxNetwork
from uie_lightning.weights.store import StoredModel, model_digest


@dataclass(frozen=True)
class Testing:
    """All that testing needs to know of a job."""

    scorer: Scorer
    fast: bool
    save_images: bool
    water: dict[str, str | None]
    """The name of the water of each synthetic set, by its place in the config."""


def build_testing(job: Job) -> Testing:
    water = {
        key.partition("@")[2].removesuffix(".water"): name
        for key, name in job.choices.items()
        if key.startswith("water@")
    }
    return Testing(build_scorer(job.config.scores), job.config.fast, job.config.scores.save_images, water)


def score_and_record(
    model: StoredModel,
    data: EnhancementDataModule,
    testing: Testing,
    trainer: Trainer,
    folder: Path,
    *,
    place: str = "data",
    details: dict[str, Any] | None = None,
) -> dict[str, Any]:
    """`trainer` gives the device, and the count or share of the batches to score. `place` is the set's config key."""
    device, limit_batches, scorer = trainer.strategy.root_device, trainer.limit_test_batches, testing.scorer
    selection = select_test_images(model, data)
    loader = data.loader(selection.names)
    batches = limit_batches if isinstance(limit_batches, int) else round(limit_batches * len(loader))
    batches = min(max(batches, 1), len(loader))
    # An evaluation can be repeated, and must not leave the scores or pictures of an earlier one among its own.
    (folder / "results.json").unlink(missing_ok=True)
    shutil.rmtree(folder / "pictures", ignore_errors=True)
    pictures = folder / "pictures" if testing.save_images else None
    if testing.fast:
        reuse_freed_memory()
    with proven_layers(model.network, device) if testing.fast else nullcontext() as fault:
        images, seconds = score_network(
            model.network, loader, scorer, device=device, pictures=pictures, batches=batches, seen=set(selection.seen)
        )
    kinds = [kind for kind in ("input", "output", "reference") if (folder / "pictures" / kind).is_dir()]
    is_countable = not isinstance(model.network, OnnxNetwork)
    recorded = {
        "seed": model.seed,
        "subset": data.source.is_subset or selection.is_partial or batches < len(loader),
        "own_split": selection.own_split,
        "trained_on": model.split["dataset"] if model.split and model.trained_on else None,
        "weights": _digest(model),
        "water": testing.water.get(place),
        "fast_path": fast_path_note(testing.fast, fault),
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
        method=model.method,
        dataset=data.source.name,
        protocol=protocol,
        details=recorded,
        metrics=scorer.metrics,
    )


def _digest(model: StoredModel) -> str:
    """Reports take results of one digest for one model, which the same weights under edited code are not."""
    return f"{stable_hash(model_digest(model), code_of([type(model.network)])):016x}"


def test_every_set(
    model: StoredModel,
    data: EnhancementDataModule,
    others: dict[str, EnhancementDataModule],
    testing: Testing,
    trainer: Trainer,
    folder: Path,
    details: dict[str, Any],
) -> dict[str, dict[str, Any]]:
    """The results of each set, by its name in W&B. The run's own come last, because they mark it as finished."""
    sets = [(f"test_{name}", f"also_test.{name}", other, folder / "also" / name) for name, other in others.items()]
    results = {}
    for name, place, own, target in [*sets, ("test", "data", data, folder)]:
        results[name] = score_and_record(model, own, testing, trainer, target, place=place, details=details)
        show(results[name], target)
    return results


def show_finished(job: Job, extend: int | None) -> Run:
    if is_leader():
        if job.config.method:
            relabel(job.folder, str(job.config.method))
        state = f"was extended to {extend} epochs, and has" if extend else "has already"
        print(f"This run {state} finished. extend=EPOCHS trains it further, and fresh=true starts it again.")
        show(Run(job.folder).results, job.folder)
    return Run(job.folder)


def training_details(job: Job, data: EnhancementDataModule) -> dict[str, Any]:
    features = job.config.loss.perceptual
    # Each of the demo's reefs is drawn on its own, so any split of them is by scene.
    split = "scene" if job.choices["data"] == "demo" else "listed" if data.listed else data.split_by
    return {
        "model": job.choices["model"],
        "backbone": features.backbone if features.weight else None,
        "split": split,
    }


def show(results: dict[str, Any], folder: Path) -> None:
    print_results(results)
    if flawed := results.get("flawed_depth_maps"):
        print(f"Scenes left out for a flawed depth map: {flawed}")
    print(f"Results:  {folder}")
    if results["pictures"]:
        print(f"Pictures: {folder / 'pictures'}")
