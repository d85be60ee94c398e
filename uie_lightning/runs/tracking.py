"""A run's CSV log and its W&B run."""

import csv
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from lightning.pytorch.loggers import CSVLogger, Logger, WandbLogger
from lightning.pytorch.utilities import rank_zero_only

from uie_lightning.errors import UserError
from uie_lightning.runs.assemble import plain
from uie_lightning.runs.job import Job
from uie_lightning.runs.launching import is_leader
from uie_lightning.runs.run import Run
from uie_lightning.runs.sweeps import SWEEP_NAME
from uie_lightning.weights.store import read_checkpoint


class ResumingCSVLogger(CSVLogger):
    """Keeps the rows logged before the last checkpoint, which Lightning's logger would delete."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, name="logs", version="")
        self.earlier: list[dict[str, str]] = []
        log, last = folder / "logs" / "metrics.csv", folder / "checkpoints" / "last.ckpt"
        if is_leader() and log.exists() and last.exists():
            steps = read_checkpoint(last)["loops"]["fit_loop"]["epoch_loop.state_dict"]["_batches_that_stepped"]
            with log.open(newline="") as file:
                self.earlier = [row for row in csv.DictReader(file) if row["step"] and int(row["step"]) < steps]

    @rank_zero_only
    def save(self) -> None:
        self.experiment.metrics[:0], self.earlier = self.earlier, []
        super().save()


@contextmanager
def tracked(job: Job, *, method: str, dataset: str) -> Iterator[list[Logger]]:
    """The loggers of one job. Its W&B run is closed afterwards, or the next job of a sweep would continue it."""
    config, folder, mode = job.config, job.folder, job.config.logger.mode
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
    if is_leader() and not identity.exists():
        identity.write_text(uuid.uuid4().hex[:16])
    logger = WandbLogger(
        name=f"{method} data={dataset} seed={config.seed}",
        save_dir=folder,
        id=identity.read_text() if is_leader() else None,
        project=config.logger.project,
        entity=config.logger.entity,
        group=str(config.study) or os.environ.get(SWEEP_NAME),
        mode=mode,
        resume="allow",
        config=plain(config) | {"method": method, "dataset": dataset},
    )
    # Lightning always passes this argument, and W&B warns about it.
    logger._wandb_init.pop("anonymous", None)
    exit_code = 1
    try:
        yield [ResumingCSVLogger(folder), logger]
        exit_code = 0
    finally:
        wandb.finish(exit_code)


def log_outcome(loggers: list[Logger], results: dict[str, dict[str, Any]], folder: Path) -> None:
    """The summary's best and test scores, the per-image table and, when online, the best checkpoint.

    `results` has those of each test set, under the prefix of its keys.
    """
    for logger in loggers:
        if not isinstance(logger, WandbLogger):
            continue
        run, log, best = logger.experiment, folder / "logs" / "metrics.csv", folder / "checkpoints" / "best.ckpt"
        for prefix, own in results.items():
            parts = {prefix: own, f"{prefix}/unseen": own["unseen"] or {"scores": {}}}
            means = {f"{key}/{name}": s["mean"] for key, part in parts.items() for name, s in part["scores"].items()}
            run.summary.update(means | {f"{prefix}/seen_images": own["duplicates_in_training"]})
        if log.exists():
            validations = pd.read_csv(log).filter(like="val/").dropna()
            run.summary.update({f"best/{name}": values.max() for name, values in validations.items()})
        logger.log_table("test/per_image", dataframe=Run(folder).scores.reset_index())
        if not run.offline and best.exists():
            run.log_artifact(str(best), name=f"model-{run.id}", type="model")
