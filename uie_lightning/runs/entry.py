"""Turning a function of a config into a command."""

import logging
import sys
import warnings
from collections.abc import Callable

import hydra
import torch
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig
from omegaconf.errors import MissingMandatoryValue

from uie_lightning.configs import CONFIG_FOLDER
from uie_lightning.errors import UserError
from uie_lightning.runs.naming import register_resolvers

# Lightning's advice against what this project does on purpose, and its notes on its own internals.
_NOISE = (
    r".*does not have many workers",
    r".*Checkpoint directory .* exists and is not empty",
    r".*Experiment logs directory .* exists and is not empty",
    r".*number of training batches .* is smaller than the logging interval",
    r".*Found \d+ module\(s\) in eval mode",
    r".*Total length of `DataLoader` across ranks is zero",
    r".*You have overridden `on_after_batch_transfer`",
    r".*could not find the monitored key",
    r".*`isinstance\(treespec, LeafSpec\)` is deprecated",
)

# At import, so that a launcher's worker process has them as soon as it has unpickled a job.
register_resolvers()


def run_command(job: Callable[[DictConfig], None], config_name: str) -> None:
    """Run `job` once, or once for each point of a sweep. A sweep outlives a failing job and then exits with 1."""

    @hydra.main(config_path=str(CONFIG_FOLDER), config_name=config_name, version_base="1.3")
    def guarded(config: DictConfig) -> None:
        _quieten_libraries()
        try:
            job(config)
        except MissingMandatoryValue as error:
            _fail(f"set {error.full_key}=…")
        except (UserError, OSError) as error:
            _fail(str(error))
        except (MemoryError, torch.OutOfMemoryError):
            _fail("out of memory; lower data.batch_size or data.image_size")

    guarded()


class JobFailed(Exception):
    pass


def _fail(message: str) -> None:
    if HydraConfig.get().mode == RunMode.RUN:
        sys.exit(f"error: {message}")
    # Hydra raises a job's exception again once the other jobs have ended.
    print(f"error: {message}", file=sys.stderr)
    raise JobFailed(message) from None


def _quieten_libraries() -> None:
    for message in _NOISE:
        warnings.filterwarnings("ignore", message)
    for library in ("lightning.pytorch", "lightning.fabric", "timm", "httpx"):
        logging.getLogger(library).setLevel(logging.WARNING)
    logging.getLogger("lightning.pytorch.utilities.rank_zero").setLevel(logging.WARNING)
