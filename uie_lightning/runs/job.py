"""What one job is asked to do. Hydra's config is checked and read here, once, before anything heavy is imported."""

from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import hydra
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from uie_lightning.configs import CONFIG_FOLDER, flattened
from uie_lightning.errors import UserError
from uie_lightning.runs.launching import ddp_strategy, gpu_count
from uie_lightning.runs.naming import full_size, method_label, recipe_for, run_name
from uie_lightning.runs.overrides import Override, as_typed, check_overrides, defaults_for, explain_override

# At import, so that a launcher's worker process has them as soon as it has unpickled a job.
for _resolver in (run_name, recipe_for, full_size, ddp_strategy, gpu_count):
    OmegaConf.register_new_resolver(_resolver.__name__, _resolver, replace=True)


@dataclass(frozen=True)
class Job:
    command: str
    """`train` or `evaluate`."""
    config: DictConfig
    """Resolved, and without Hydra's own settings."""
    overrides: Sequence[Override]
    choices: dict[str, str | None]
    """The option taken from each config group."""
    folder: Path
    shared_gpus: Path | None = None
    """Where the jobs that run side by side on this machine lock their GPUs."""

    def label(self, name: str, *, is_trained: bool = True) -> str:
        return str(self.config.method or method_label(name, self.overrides, is_trained=is_trained))

    def names(self, key: str) -> bool:
        return any(override.key == key for override in self.overrides)


def compose(command: str, *overrides: str, config_dir: str | Path | None = None) -> Job:
    """The job of a command line, for `train` or `evaluate` to run in this process."""
    search, arguments = _search_path(config_dir), [*overrides, f"--config-dir={config_dir or ''}"]
    with _plain_errors(command, arguments), hydra.initialize_config_dir(str(CONFIG_FOLDER), version_base="1.3"):
        config = hydra.compose(command, [*search, *map(as_typed, overrides)], return_hydra_config=True)
        own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
        return read_job(command, own, config.hydra, Path(config.hydra.run.dir).expanduser().absolute())


def read_job(command: str, config: DictConfig, launch: DictConfig, folder: Path) -> Job:
    """`launch` is the `hydra` node."""
    overrides, choices = list(map(Override.parse, launch.overrides.task)), dict(launch.runtime.choices)
    groups = {*choices, *(key for _, key, _ in overrides if f"{key.partition('@')[0]}@" in "".join(choices))}
    searched = [Override.parse(text) for text in launch.overrides.hydra if text.startswith("hydra.searchpath=")]
    defaults = defaults_for(command, [*searched, *overrides], groups)
    keys = {key for action, key, _ in overrides if key not in groups and action != "~"}
    check_overrides(config, defaults, keys, [group for group in choices if "/" not in group and "@" not in group])
    resolved = DictConfig(OmegaConf.to_container(config, resolve=True, throw_on_missing=True))
    side_by_side = launch.mode == RunMode.MULTIRUN and "Joblib" in launch.launcher._target_
    return Job(command, resolved, overrides, choices, folder, Path(launch.sweep.dir) if side_by_side else None)


def explain_config(error: BaseException, command: str, arguments: Sequence[str]) -> str | None:
    """One line for a config that cannot be composed or resolved."""
    if isinstance(error, HydraException):
        return explain_override(error, _known_keys(command, arguments))
    if isinstance(error, MissingMandatoryValue):
        return f"{error.full_key} has no default: give it a value"
    return " ".join(str(error).split()) if isinstance(error, OmegaConfBaseException) else None


def split_config_dir(arguments: Sequence[str]) -> tuple[str | None, list[str]]:
    """The user's own folder of configs, and the other arguments."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--config-dir", "-cd")
    options, others = parser.parse_known_args(arguments)
    return options.config_dir, others


@contextmanager
def _plain_errors(command: str, arguments: Sequence[str]) -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        raise UserError(explain_config(error, command, arguments)) from None


def _known_keys(command: str, arguments: Sequence[str]) -> list[str]:
    """The config groups, and the settings that the command's choices from them bring."""
    groups = [folder.name for folder in CONFIG_FOLDER.iterdir() if folder.is_dir()]
    config_dir, overrides = split_config_dir(arguments)
    first_of_sweep = (override.split(",")[0] for override in overrides)
    choices = map(Override.parse, [*_search_path(config_dir), *first_of_sweep])
    with suppress(HydraException), hydra.initialize_config_dir(str(CONFIG_FOLDER), version_base="1.3"):
        return [*groups, *flattened(OmegaConf.to_container(defaults_for(command, choices, groups)))]
    return groups


def _search_path(folder: str | Path | None) -> list[str]:
    return [f"hydra.searchpath=['file://{Path(folder).absolute().as_posix()}']"] if folder else []
