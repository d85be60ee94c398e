"""Turning a function of a config into a command."""

import logging
import os
import sys
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from uie_lightning.configs import CONFIG_FOLDER
from uie_lightning.errors import INTERRUPTED, causes, explain
from uie_lightning.runs.launching import ddp_strategy, gpu_count
from uie_lightning.runs.naming import run_name
from uie_lightning.runs.overrides import check_values, explain_override
from uie_lightning.runs.sweeps import record_failure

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
for _resolver in (run_name, ddp_strategy, gpu_count):
    OmegaConf.register_new_resolver(_resolver.__name__, _resolver, replace=True)


def run_command(job: Callable[[DictConfig], None], config_name: str) -> None:
    """Run `job` once, or once for each point of a sweep."""

    @hydra.main(config_path=str(CONFIG_FOLDER), config_name=config_name, version_base="1.3")
    def guarded(config: DictConfig) -> None:
        quieten_libraries()
        try:
            check_values(config)
            job(config)
        except Exception as error:
            message = _explain(error)
            if HydraConfig.get().mode == RunMode.MULTIRUN:
                record_failure(message or traceback.format_exc())
            elif message:
                sys.exit(f"error: {message}")
            else:
                raise
        finally:
            with suppress(OSError):  # Hydra made the folder; it goes only if nothing was written there.
                Path(HydraConfig.get().runtime.output_dir).rmdir()

    # Otherwise Hydra prints errors itself, and advises adding a misspelt key to the config.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    try:
        guarded()
    except BaseException as error:
        # Lightning turns Ctrl-C into an exit.
        if any(isinstance(cause, KeyboardInterrupt) for cause in causes(error)):
            print("Stopped. The same command carries on from the last whole epoch.", file=sys.stderr)
            sys.exit(INTERRUPTED)
        if isinstance(error, HydraException):
            sys.exit(f"error: {explain_override(error, config_name)}")
        if isinstance(error, Exception) and (message := _explain(error)):
            sys.exit(f"error: {message}")
        raise


def _explain(error: Exception) -> str | None:
    if isinstance(error, MissingMandatoryValue):
        return f"{error.full_key} has no default: give it a value"
    if isinstance(error, OmegaConfBaseException):
        return " ".join(str(error).split())
    return explain(error, memory_advice="lower data.batch_size or data.image_size")


def quieten_libraries() -> None:
    for message in _NOISE:
        warnings.filterwarnings("ignore", message)
    for library in ("lightning.pytorch", "lightning.fabric", "lightning.pytorch.utilities.rank_zero"):
        logging.getLogger(library).setLevel(logging.WARNING)
