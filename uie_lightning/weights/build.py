"""Building the network that a file describes, without letting the file choose what code runs."""

import threading
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from torch import Tensor, nn
from torch.nn.modules import module as hooks

from uie_lightning import networks
from uie_lightning.configs import LARGEST_ARGUMENT
from uie_lightning.errors import UserError, is_out_of_memory
from uie_lightning.weights.record import NETWORKS_PACKAGE, ModelRecord
from uie_lightning.weights.releases import translate
from uie_lightning.weights.state_dicts import State, load_state

MOST_MODULES = 100_000
# Room for unsaved buffers, and for a parameter that is registered more than once while its module is built.
_SPARE_VALUES = 20_000_000


def network_name(named: str) -> str:
    """As a record holds it: the bare name of one of our classes, or the import path of a user's."""
    name = named.replace(":", ".")
    return name.removeprefix(NETWORKS_PACKAGE) if name.removeprefix(NETWORKS_PACKAGE) in networks.__all__ else name


def build_with_state(
    name: str, arguments: Mapping[str, Any], state: State, path: Path
) -> tuple[nn.Module, dict[str, Any]]:
    """The class that the user named, with a state dict under its names or its authors'; and the arguments used."""
    state, needed = translate(name, state)
    used = {**arguments, **needed}
    return _filled(_network_class(name), used, state, path), used


def build_network(record: ModelRecord, state: State, path: Path, named: str | None) -> nn.Module:
    """Build the recorded network and load `state` into it. It may be no larger than the weights that the file holds."""
    if named is None and record.class_name not in networks.__all__:
        raise UserError(
            f"{path}: {record.class_name!r} is not one of uie_lightning's networks. "
            "If you trust that class, name it with --network (network= for evaluate and train)"
        )
    is_ours = named is None or named in networks.__all__
    if is_ours and record.class_name in networks.__all__ and named not in (None, record.class_name):
        raise UserError(f"{path} holds a {record.class_name}, not a {named}: choose its model= or --network")
    network_class = _network_class(named or record.class_name)
    # Sizes and counts that make no parameter still cost time and memory when the network runs.
    sizes = {"image_size": record.image_size} | (record.arguments if is_ours else {})
    for name, value in sizes.items():
        if isinstance(value, int) and value > LARGEST_ARGUMENT:
            raise UserError(f"{path}: its {name} of {value:,} is above the limit of {LARGEST_ARGUMENT:,}")
    # A saved tensor can repeat one value any number of times, so the file's size is a bound too.
    held = min(2 * sum(tensor.numel() for tensor in state.values()), path.stat().st_size)
    values_left, modules_left = held + _SPARE_VALUES, MOST_MODULES
    builder = threading.get_ident()

    # Layers register a parameter before they fill it, so an oversized one is refused before it takes memory.
    def spend(module: nn.Module, name: str, part: nn.Module | Tensor | None) -> None:
        nonlocal values_left, modules_left
        if threading.get_ident() != builder:
            return
        values_left -= part.numel() if isinstance(part, Tensor) else 0
        modules_left -= isinstance(part, nn.Module)
        if min(values_left, modules_left) < 0:
            raise UserError(f"{path}: its arguments ask for a larger network than its weights fill")

    with (
        hooks.register_module_parameter_registration_hook(spend),
        hooks.register_module_buffer_registration_hook(spend),
        hooks.register_module_module_registration_hook(spend),
    ):
        return _filled(network_class, record.arguments, state, path)


def _filled(network_class: type[nn.Module], arguments: Mapping[str, Any], state: State, path: Path) -> nn.Module:
    try:
        network = network_class(**arguments)
        misfit = load_state(network, state)
    except (TypeError, ValueError, RuntimeError, ArithmeticError, LookupError, AssertionError) as error:
        if is_out_of_memory(error):
            raise UserError(f"{path}: its arguments ask for a larger network than the memory holds") from error
        misfit = " ".join(str(error).split())[:200] or type(error).__name__
    if misfit:
        raise UserError(f"{path}: its weights and arguments do not fit {network_class.__name__} ({misfit})")
    if not all(weight.isfinite().all() for weight in network.parameters()):
        raise UserError(f"{path}: its weights are not finite")
    return network.eval()


def _network_class(name: str) -> type[nn.Module]:
    if name in networks.__all__:
        return getattr(networks, name)
    module, _, class_name = name.rpartition(".")
    if not module:
        raise UserError(f"the network {name} is neither package.module.Class nor one of {', '.join(networks.__all__)}")
    try:
        return getattr(import_module(module), class_name)
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise UserError(f"cannot import the network {name} ({error}); is it on PYTHONPATH?") from error
