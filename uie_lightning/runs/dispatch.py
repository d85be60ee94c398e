"""Running a command's jobs through Hydra, with one line for each fault that the user can mend."""

import gc
import math
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from uie_lightning.configs import CONFIG_FOLDER
from uie_lightning.errors import UserError
from uie_lightning.runs.job import Job, explain_config, read_job, split_config_dir
from uie_lightning.runs.overrides import as_typed
from uie_lightning.runs.run import Run
from uie_lightning.runs.sweeps import end_sweep_early, record_failure
from uie_lightning.runs.usage import usage
from uie_lightning.runs.worker import explain_job, run_apart
from uie_lightning.stopping import raise_if_stopped

_HELP = {"-h", "--help"}


def dispatch(work: Callable[[Job], Any], command: str) -> None:
    # Otherwise Hydra prints errors itself, and advises adding a misspelt key to the config.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    sys.argv[1:] = map(as_typed, sys.argv[1:])
    if _HELP & set(sys.argv):
        print(usage(split_config_dir(sys.argv[1:])[0]))
        sys.argv[1:] = [*(argument for argument in sys.argv[1:] if argument not in _HELP), "--cfg=job"]

    @hydra.main(config_path=str(CONFIG_FOLDER), config_name=command, version_base="1.3")
    def main(config: DictConfig) -> float | None:
        return _run_job(work, command, config)

    try:
        main()
    except Exception as error:
        if type(error).__module__.startswith(("joblib", "submitit")):
            end_sweep_early(f"the launcher lost a job ({str(error).strip().splitlines()[0]})")
        if message := _explain(error, command):
            sys.exit(f"error: {message}")
        raise


def _run_job(work: Callable[[Job], Any], command: str, config: DictConfig) -> float | None:
    """In a search, the score to maximise."""
    launch: Any = HydraConfig.get()
    folder, in_sweep = Path(launch.runtime.output_dir), launch.mode == RunMode.MULTIRUN
    is_search = in_sweep and "direction" in launch.sweeper
    try:
        job = read_job(command, config, launch, folder)
        if is_search and (command != "train" or not (config.data.val_share or config.data.val_list)):
            raise UserError("a search optimises the validation score of train, so it needs validation images")
        # These launchers end the whole sweep when one of their own processes dies.
        (run_apart if in_sweep and "BasicLauncher" not in launch.launcher._target_ else work)(job)
        if is_search:
            return Run(folder).validation_psnr
    except Exception as error:
        raise_if_stopped()
        message = _explain(error, command)
        if in_sweep:
            record_failure(message or traceback.format_exc())
            return -math.inf
        if message:
            sys.exit(f"error: {message}")
        raise
    finally:
        if in_sweep:
            gc.collect()  # A trainer and its network refer to each other, and would hold their GPU's memory.
        with suppress(OSError):  # Hydra made the folder; it goes only if nothing was written there.
            folder.rmdir()
    return None


def _explain(error: Exception, command: str) -> str | None:
    return explain_config(error, command, sys.argv[1:]) or explain_job(error)
