"""A command's overrides, and the mistakes in them, named before any work starts."""

import difflib
import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from hydra import compose
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, OverrideParseException
from omegaconf import DictConfig, OmegaConf

from uie_lightning.configs import LARGEST_ARGUMENT, flattened
from uie_lightning.errors import UserError

_WHOLE_NUMBERS = {
    "seed": 0,
    "extend": 1,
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
# NumPy takes no larger seed.
_LARGEST = {"seed": 2**32 - 1, "data.image_size": LARGEST_ARGUMENT}
_TEXT_KEY = re.compile(
    r"checkpoint|weights|init_from|study|method|logger\.(project|entity)|hydra\.(run|sweep)\.dir|"
    r".*\.(root|name|inputs|references|unlabelled|\w+_list|params_dir|weights_file)"
)
# Whatever is added here with a `_target_` gets built.
_OPEN_NODES = ("loss", "recipe.callbacks", "recipe.augment", "also_test", "scores.extra")
_HYDRA_SYNTAX = re.compile(r"""null$|$|['"]|(choice|glob|range|shuffle|sort)\(""")


class Override(NamedTuple):
    action: str
    """`+`, `++`, `~` or nothing."""
    key: str
    value: str

    @classmethod
    def parse(cls, text: str) -> "Override":
        name, _, value = text.partition("=")
        key = name.lstrip("+~")
        return cls(name.removesuffix(key), key, value)


def as_typed(argument: str) -> str:
    """Quote paths and names, which Hydra would refuse (`~/dive (2)`) or read as numbers (`2024_01`)."""
    action, key, value = Override.parse(argument)
    if not _TEXT_KEY.fullmatch(key) or _HYDRA_SYNTAX.match(value) or "${" in value:
        return argument
    choices = (part if part == "null" else QuotedString(part, Quote.single).with_quotes() for part in value.split(","))
    return f"{action}{key}={','.join(choices)}"


def defaults_for(command: str, overrides: Iterable[Override], groups: Collection[str]) -> DictConfig:
    """The config that the overrides' choices from the groups give, before any single value is changed."""
    kept = {*groups, "hydra.searchpath"}
    return compose(command, [f"{action}{key}={value}" for action, key, value in overrides if key in kept])


def check_overrides(config: DictConfig, defaults: DictConfig, keys: Collection[str], groups: Iterable[str]) -> None:
    """Values that nothing would read, or that the libraries would misread or fail on much later."""
    known = flattened(OmegaConf.to_container(defaults))
    for key in keys:
        if not any(f"{name}.".startswith(f"{key}.") for name in known) and not _is_read(key, config, known):
            raise UserError(f"nothing reads {key}; {_suggestion(key, [*groups, *known])}")
        if key not in _WHOLE_NUMBERS and key != "trainer.devices":
            usual, value = (OmegaConf.select(c, key, throw_on_resolution_failure=False) for c in (defaults, config))
            _check_kind(key, usual, value)
    for key, least in _WHOLE_NUMBERS.items():
        if (value := OmegaConf.select(config, key)) in (None, "trained"):
            continue
        if type(value) is not int or value < least:
            raise UserError(f"{key} must be a whole number of at least {least}, not {value}")
        if value > _LARGEST.get(key, value):
            raise UserError(f"{key} must be at most {_LARGEST[key]}, not {value}")
    if config.get("compile", "auto") not in ("auto", True, False):
        raise UserError(f"compile must be auto, true or false, not {config.compile}")


def _is_read(key: str, config: DictConfig, known: Iterable[str]) -> bool:
    """An added key is read as a constructor's argument, which then checks it, or by an interpolation."""
    values = flattened(OmegaConf.to_container(config))
    reached = (*_built(known), *(f"{node}." for node in _OPEN_NODES))
    built = ["trainer.", *(node for node in _built(values) if node.startswith(reached))]
    if any(key.startswith(node) or node.startswith(f"{key}.") for node in built):
        return True
    return any(key in _interpolated(name, str(value)) for name, value in values.items())


def _built(keys: Iterable[str]) -> list[str]:
    return [key.removesuffix("_target_") for key in keys if key.endswith("._target_")]


def _interpolated(key: str, value: str) -> list[str]:
    """The full keys in a value's `${a.b}`, `${..b}` and `${resolver:a.b}`."""
    found = re.findall(r"\$\{(?:[\w.]+:)?(\.*)([\w.]+)", value)
    return [".".join([*key.split(".")[: -len(dots)], name]) if dots else name for dots, name in found]


def _check_kind(key: str, usual: object, value: object) -> None:
    """A switch, number or list must stay one: Hydra reads `no` as text, which counts as true."""
    if not isinstance(value, str) or (key, value) == ("scores.names", "all"):
        return
    if isinstance(usual, bool) or (key in ("trainer.benchmark", "trainer.deterministic") and value != "warn"):
        raise UserError(f"{key} must be true or false, not {value}")
    if isinstance(usual, int | float) or key == "recipe.ema":
        raise UserError(f"{key} must be a number, not {value}")
    if OmegaConf.is_list(usual) or key == "scores.names":
        raise UserError(f"{key} must be a list, such as '{key}=[{value}]'")


def explain_override(error: HydraException, known_keys: Sequence[str]) -> str:
    if isinstance(error, OverrideParseException):
        advice = """write key=value, and quote text with unusual characters twice: 'key="a, b"'"""
        return f"cannot read {error.override}; {advice}"
    if unknown := re.match(r"Could not override '([^']+)'", str(error)):
        return f"there is no setting {unknown[1]}; {_suggestion(unknown[1], known_keys)}"
    return " ".join(str(error).partition("Config search path")[0].replace("\n\nAvailable", ". Available").split())


def _suggestion(key: str, known: Sequence[str]) -> str:
    """A key with the same last part is the likeliest: `lr` for `optim.lr`."""
    if key.count(".") > 1 and (node := difflib.get_close_matches(".".join(key.split(".")[:2]), _OPEN_NODES, 1, 0.85)):
        known = [f"{node[0]}.{key.split('.', 2)[2]}"]
    same_end = sorted((name for name in known if name.rpartition(".")[2] == key.rpartition(".")[2]), key=len)
    alike = list(dict.fromkeys(same_end + difflib.get_close_matches(key, known, 3)))[:3]
    return f"did you mean {' or '.join(alike)}?" if alike else "--cfg job lists the settings"
