"""Mistakes in a command's overrides, named before any work starts."""

import difflib
import re
import sys
from contextlib import suppress

from hydra import compose, initialize_config_dir
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, OverrideParseException
from omegaconf import DictConfig, OmegaConf

from uie_lightning.configs import CONFIG_FOLDER, flattened
from uie_lightning.errors import UserError
from uie_lightning.weights.build import LARGEST_ARGUMENT

_LEAST_WHOLE_NUMBERS = {
    "seed": 0,
    "data.batch_size": 1,
    "data.image_size": 1,
    "data.train_size": 1,
    "data.crop": 1,
    "data.workers": 0,
    "data.folds": 2,
    "data.fold": 0,
    "data.scenes": 1,
    "trainer.max_epochs": -1,
    "trainer.max_steps": -1,
    "trainer.accumulate_grad_batches": 1,
}


def check_values(config: DictConfig) -> None:
    """Values that the libraries would accept, and misread or fail on much later."""
    _check_kinds(config)
    for key, least in _LEAST_WHOLE_NUMBERS.items():
        value = OmegaConf.select(config, key)
        if value not in (None, "trained") and not (type(value) is int and value >= least):
            raise UserError(f"{key} must be a whole number of at least {least}, not {value}")
    if isinstance(size := OmegaConf.select(config, "data.image_size"), int) and size > LARGEST_ARGUMENT:
        raise UserError(f"data.image_size must be at most {LARGEST_ARGUMENT}, or null for whole images")
    if config.get("compile", "auto") not in ("auto", True, False):
        raise UserError(f"compile must be auto, true or false, not {config.compile}")


def _check_kinds(config: DictConfig) -> None:
    """An overridden switch, number or list must stay one: Hydra reads `no` as text, which counts as true."""
    hydra = HydraConfig.get()
    keys = {override: override.lstrip("+~").partition("=")[0] for override in hydra.overrides.task}
    defaults = compose(hydra.job.config_name, [text for text, key in keys.items() if key in hydra.runtime.choices])
    for key in set(keys.values()).difference(hydra.runtime.choices, _LEAST_WHOLE_NUMBERS, ["trainer.devices"]):
        usual, value = (OmegaConf.select(node, key, throw_on_resolution_failure=False) for node in (defaults, config))
        if not isinstance(value, str) or (key, value) == ("scores.names", "all"):
            continue
        if isinstance(usual, bool):
            raise UserError(f"{key} must be true or false, not {value}")
        if isinstance(usual, int | float):
            raise UserError(f"{key} must be a number, not {value}")
        if OmegaConf.is_list(usual) or key == "scores.names":
            raise UserError(f"{key} must be a list, such as '{key}=[{value}]'")


def explain_override(error: HydraException, config_name: str) -> str:
    if isinstance(error, OverrideParseException):
        advice = """write key=value, and quote a path with unusual characters twice: 'key="a, b"'"""
        return f"cannot read {error.override}; {advice}"
    if unknown := re.match(r"Could not override '([^']+)'", str(error)):
        alike = difflib.get_close_matches(unknown[1], _known_keys(config_name), 3)
        advice = f"did you mean {' or '.join(alike)}?" if alike else "--cfg job lists the settings"
        return f"there is no setting {unknown[1]}; {advice}"
    return " ".join(str(error).partition("Config search path")[0].replace("\n\nAvailable", ". Available").split())


def _known_keys(config_name: str) -> list[str]:
    """The config groups, and the settings that the command's choices from them bring."""
    groups = [folder.name for folder in CONFIG_FOLDER.iterdir() if folder.is_dir()]
    choices = [argument.split(",")[0] for argument in sys.argv[1:] if argument.partition("=")[0] in groups]
    with suppress(HydraException), initialize_config_dir(str(CONFIG_FOLDER), version_base="1.3"):
        return [*dict.fromkeys([*groups, *flattened(OmegaConf.to_container(compose(config_name, choices)))])]
    return groups
