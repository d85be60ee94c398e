"""The start and the end of a sweep: its W&B group, its failed jobs and its report."""

import os
import sys
import uuid
from functools import partial
from pathlib import Path
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig, read_write

from uie_lightning.errors import UserError
from uie_lightning.runs.sweeps import ENDINGS, SWEEP_ID, SWEEP_NAME


class Sweep(Callback):
    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        os.environ[SWEEP_ID] = uuid.uuid4().hex[:8]
        os.environ[SWEEP_NAME] = " ".join(config.hydra.overrides.task)[:128]
        ENDINGS[:] = [partial(self.on_multirun_end, config)]
        if "direction" in (sweeper := config.hydra.sweeper):
            with read_write(sweeper):
                # A job's result is its validation PSNR. With a seed, the same command tries the same points.
                sweeper.direction = "maximize"
                if "seed" in sweeper.sampler and sweeper.sampler.seed is None:
                    sweeper.sampler.seed = 0

    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        from uie_lightning.report.writing import write_report

        ENDINGS.clear()
        folder = Path(config.hydra.sweep.dir)
        failures = sorted((folder / "failures").glob(f"{os.environ.pop(SWEEP_ID)}-*.txt"))
        del os.environ[SWEEP_NAME]
        try:
            for problem in write_report([folder], folder / "report.html", published=list(config.published)):
                print(f"warning: {problem}", file=sys.stderr)
            print(f"Report:   {folder / 'report.html'}")
        except UserError as error:
            print(f"No report: {error}", file=sys.stderr)
        if failures:
            logs = {path: path.read_text(encoding="utf-8").strip().splitlines() for path in failures}
            lines = [f"  {log[0]}\n    {log[-1]} ({path})" for path, log in logs.items()]
            sys.exit("\n".join([f"error: {len(failures)} of the jobs failed; the same command retries them.", *lines]))
