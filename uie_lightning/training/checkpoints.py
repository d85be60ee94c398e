"""The best and the last checkpoint of a run, written atomically."""

import shutil
from pathlib import Path
from typing import Any

import torch
from lightning import Trainer
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.plugins.io import TorchCheckpointIO

from uie_lightning.media.atomic import atomic_path
from uie_lightning.weights.store import read_checkpoint


class AtomicCheckpointIO(TorchCheckpointIO):
    """Lightning's own writer stages files in the system's temporary folder, and a move from there can be cut short."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        with atomic_path(Path(path)) as partial, partial.open("wb") as file:
            torch.save(checkpoint, file)

    def load_checkpoint(self, path: Any, map_location: Any = None, weights_only: bool | None = None) -> dict[str, Any]:
        return read_checkpoint(Path(path))


class MovableCheckpoint(ModelCheckpoint):
    """Lightning forgets the best score when a run resumes in a moved folder, and would replace the best checkpoint."""

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        score = state_dict["best_model_score"]
        path = self.format_checkpoint_name({})
        paths = {"best_model_path": path, "kth_best_model_path": path, "best_k_models": {path: score}}
        super().load_state_dict(state_dict | {"dirpath": self.dirpath} | (paths if score is not None else {}))


def checkpoint_callbacks(folder: Path, *, validated: bool) -> list[ModelCheckpoint]:
    best = MovableCheckpoint(folder, "best", monitor="val/psnr", mode="max", enable_version_counter=False)
    # `save_last` would write the last checkpoint only in epochs that also improve on the best.
    last = MovableCheckpoint(folder, "last", save_on_train_epoch_end=True, enable_version_counter=False)
    return [best, last] if validated else [last]


def best_score(checkpoint: Path) -> float | None:
    """The validation PSNR for which a checkpoint was kept."""
    scores = (state.get("best_model_score") for state in read_checkpoint(checkpoint).get("callbacks", {}).values())
    return next((float(score) for score in scores if score is not None), None)


def best_checkpoint(trainer: Trainer, folder: Path) -> Path:
    """After `fit`, on every process. A run that never validated, or never saved, ends with its final weights."""
    best, last = folder / "best.ckpt", folder / "last.ckpt"
    if not trainer.strategy.broadcast(last.exists()):
        trainer.save_checkpoint(last, weights_only=not trainer.optimizers)
    # Without validation, the best of a run that was extended is its new last.
    if trainer.is_global_zero and (not best.exists() or best_score(best) is None):
        with atomic_path(best) as partial:
            shutil.copyfile(last, partial)
    return best
