"""A run's CSV log and its W&B run."""

import csv
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lightning.pytorch.loggers import CSVLogger, Logger, WandbLogger
from lightning.pytorch.utilities import rank_zero_only
from omegaconf import DictConfig

from uie_lightning.errors import UserError
from uie_lightning.runs.assemble import plain
from uie_lightning.weights.store import read_checkpoint


class ResumingCSVLogger(CSVLogger):
    """Keeps the rows logged before the last checkpoint, which Lightning's logger would delete."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, name="logs", version="")
        self.earlier: list[dict[str, str]] = []
        log, last = folder / "logs" / "metrics.csv", folder / "checkpoints" / "last.ckpt"
        if log.exists() and last.exists():
            steps = read_checkpoint(last)["loops"]["fit_loop"]["epoch_loop.state_dict"]["_batches_that_stepped"]
            with log.open(newline="") as file:
                self.earlier = [row for row in csv.DictReader(file) if row["step"] and int(row["step"]) < steps]

    @rank_zero_only
    def save(self) -> None:
        self.experiment.metrics[:0], self.earlier = self.earlier, []
        super().save()


@contextmanager
def tracked(config: DictConfig, folder: Path, method: str) -> Iterator[list[Logger]]:
    """The loggers of one job. Its W&B run is closed afterwards, or the next job of a sweep would continue it."""
    mode = config.logger.mode
    if mode not in ("offline", "online", "disabled"):
        raise UserError(f"logger.mode must be offline, online or disabled, not {mode}")
    if mode == "disabled":
        yield [ResumingCSVLogger(folder)]
        return
    # Otherwise W&B reports its own faults to its makers, even offline.
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    os.environ.setdefault("WANDB_SILENT", str(mode == "offline").lower())
    import wandb

    identity = folder / "wandb_id.txt"
    if not identity.exists():
        identity.write_text(uuid.uuid4().hex[:16])
    logger = WandbLogger(
        name=f"{method} seed={config.seed}",
        save_dir=folder,
        id=identity.read_text(),
        project=config.logger.project,
        entity=config.logger.entity,
        group=config.study or None,
        mode=mode,
        resume="allow" if mode == "online" else None,
        config=plain(config) | {"method": method},
    )
    exit_code = 1
    try:
        yield [ResumingCSVLogger(folder), logger]
        exit_code = 0
    finally:
        wandb.finish(exit_code)


def log_test_scores(loggers: list[Logger], results: dict[str, Any]) -> None:
    for logger in loggers:
        if isinstance(logger, WandbLogger):
            logger.experiment.summary.update({f"test/{key}": s["mean"] for key, s in results["scores"].items()})
