"""What passes between a sweep and its jobs."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from hydra.core.hydra_config import HydraConfig

# Every launcher hands its jobs the environment.
SWEEP_ID = "UIE_SWEEP_ID"
SWEEP_NAME = "UIE_SWEEP_NAME"
# What the sweep under way does at its end. Hydra leaves that out when a launcher fails.
ENDINGS: list[Callable[[], None]] = []


def end_sweep_early(cause: str) -> None:
    try:
        while ENDINGS:
            ENDINGS.pop()()
    except SystemExit as failures:
        print(failures, file=sys.stderr)
    sys.exit(f"error: {cause}; the same command skips the finished jobs and resumes the rest")


def record_failure(message: str) -> None:
    """Leave word for the end of the sweep, in a file, since the job may be on another machine."""
    hydra = HydraConfig.get()
    print(f"error: {message}", file=sys.stderr)
    path = Path(hydra.sweep.dir) / "failures" / f"{os.environ[SWEEP_ID]}-{hydra.job.num}.txt"
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"{' '.join(hydra.overrides.task)}\n{message}\n", encoding="utf-8")
