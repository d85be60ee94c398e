"""PyTorch files, ours and other people's, read as tensors and plain values. Nothing in a file runs."""

import pickle
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.serialization import MAGIC_NUMBER, get_unsafe_globals_in_checkpoint, safe_globals

from uie_lightning.errors import UserError, name_some

State = dict[str, Tensor]
# What DataParallel, DDP and torch.compile put before every name.
_WRAPPERS = re.compile(r"^((module|_orig_mod)\.)+")
_MOST_MODULES = 100_000
_OLD_FORMAT = pickle.dumps(MAGIC_NUMBER, protocol=2)
_SAVE_AGAIN = (
    "refused, as this PyTorch cannot open it safely in the format from before 1.6. If you trust it to run code, "
    "save it again: torch.save(torch.load(OLD, map_location='cpu', weights_only=False), NEW)"
)


class _Inert:
    """Stands for each class that a file names, and only holds the attributes that the file gives it."""


def read_pickle(path: Path, *, stand_ins: bool = False) -> object:
    """With `stand_ins`, a file that holds objects, such as a whole network, opens without their classes."""
    try:
        # torch warns about a foreign pickle before it refuses it.
        with warnings.catch_warnings(action="ignore"), safe_globals(_stand_ins(path) if stand_ins else []):
            return torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, TypeError, AttributeError) as error:
        with path.open("rb") as file:
            if file.read(len(_OLD_FORMAT)) == _OLD_FORMAT:
                raise UserError(f"{path}: {_SAVE_AGAIN}") from error
        raise UserError(f"{path}: refused, as it is damaged or holds more than tensors and plain values") from error
    except (RuntimeError, EOFError, LookupError, ValueError, OSError) as error:
        raise UserError(f"{path}: damaged, or not a checkpoint") from error


def find_state(contents: object, path: Path) -> State:
    """The contents are a state dict or a network, or else a training checkpoint that holds just one of those."""
    state = _as_state(contents)
    if not state:
        entries = contents.items() if isinstance(contents, dict) else ()
        found = {key: inner for key, value in entries if (inner := _as_state(value))}
        if len(found) != 1:
            held = f"several state dicts ({name_some(found)}); save the one to use alone" if found else "no state dict"
            raise UserError(f"{path}: holds {held}")
        (state,) = found.values()
    return {_WRAPPERS.sub("", name): tensor for name, tensor in state.items()}


def load_state(network: nn.Module, state: State) -> str | None:
    """Which tensors do not fit, if any."""
    shapes = {
        name: list(tensor.shape) for name, tensor in network.state_dict().items() if not nn.parameter.is_lazy(tensor)
    }
    misshapen = {
        name: f"{name} {list(tensor.shape)} for {shapes[name]}"
        for name, tensor in state.items()
        if shapes.get(name, list(tensor.shape)) != list(tensor.shape)
    }
    outcome = network.load_state_dict({name: state[name] for name in state if name not in misshapen}, strict=False)
    faults = {
        "wrong shape": list(misshapen.values()),
        "missing": [name for name in outcome.missing_keys if name not in misshapen],
        "unexpected": outcome.unexpected_keys,
    }
    return "; ".join(f"{fault}: {name_some(names, 4)}" for fault, names in faults.items() if names) or None


def _stand_ins(path: Path) -> list[Any]:
    try:
        return [(_Inert, name) for name in get_unsafe_globals_in_checkpoint(path)]
    except ValueError:
        # The format from before PyTorch 1.6 has no list of its classes, and a state dict needs none.
        return []


def _as_state(value: object) -> State:
    if isinstance(value, _Inert):
        value = dict(_tensors_of(value))
    is_state = isinstance(value, dict) and all(isinstance(k, str) and isinstance(v, Tensor) for k, v in value.items())
    return value if is_state and isinstance(value, dict) else {}


def _tensors_of(network: _Inert) -> Iterator[tuple[str, Tensor]]:
    """What `state_dict` would give. The count is bounded, as a file can make a module hold itself."""
    waiting = [("", network)]
    for _ in range(_MOST_MODULES):
        if not waiting:
            return
        prefix, module = waiting.pop()
        held = {key: value for key, value in vars(module).items() if isinstance(value, dict | set)}
        for name, tensor in [*dict(held.get("_parameters", {})).items(), *dict(held.get("_buffers", {})).items()]:
            if tensor is not None and name not in held.get("_non_persistent_buffers_set", ()):
                yield f"{prefix}{name}", tensor
        parts = dict(held.get("_modules", {})).items()
        waiting += [(f"{prefix}{name}."[:1000], part) for name, part in parts if isinstance(part, _Inert)]
