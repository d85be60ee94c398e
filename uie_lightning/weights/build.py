"""Building the network that a file describes, without letting the file choose what code runs."""

import threading
from importlib import import_module
from pathlib import Path

from torch import Tensor, nn
from torch.nn.modules import module as hooks

from uie_lightning import networks
from uie_lightning.errors import UserError, is_out_of_memory
from uie_lightning.weights.record import ModelRecord

MOST_MODULES = 100_000
LARGEST_ARGUMENT = 8192
# Room for unsaved buffers, and for a parameter that is registered more than once while its module is built.
_SPARE_VALUES = 20_000_000


def build_network(record: ModelRecord, state: dict[str, Tensor], path: Path, user_class: str | None) -> nn.Module:
    """Build the recorded network and load `state` into it. It may be no larger than the weights that the file holds."""
    network_class = _network_class(record, path, user_class)
    # Sizes and counts that make no parameter still cost time and memory when the network runs.
    sizes = {"image_size": record.image_size} | ({} if user_class else record.arguments)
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

    try:
        with (
            hooks.register_module_parameter_registration_hook(spend),
            hooks.register_module_buffer_registration_hook(spend),
            hooks.register_module_module_registration_hook(spend),
        ):
            network = network_class(**record.arguments)
        network.load_state_dict(state)
    except (TypeError, ValueError, RuntimeError, ArithmeticError, LookupError, AssertionError) as error:
        if is_out_of_memory(error):
            raise UserError(f"{path}: its arguments ask for a larger network than the memory holds") from error
        cause = " ".join(str(error).split())[:200]
        raise UserError(f"{path}: its weights and arguments do not fit {network_class.__name__} ({cause})") from error
    if not all(weight.isfinite().all() for weight in network.parameters()):
        raise UserError(f"{path}: its weights are not finite")
    return network.eval()


def _network_class(record: ModelRecord, path: Path, user_class: str | None) -> type[nn.Module]:
    if user_class is not None:
        module, _, name = user_class.replace(":", ".").rpartition(".")
        try:
            return getattr(import_module(module), name)
        except (ImportError, AttributeError, ValueError) as error:
            raise UserError(f"cannot import the network {user_class} ({error}); is it on PYTHONPATH?") from error
    if record.class_name not in networks.__all__:
        raise UserError(
            f"{path}: {record.class_name!r} is not one of uie_lightning's networks. "
            "If you trust that class, name it with --network (network= for evaluate and train)"
        )
    return getattr(networks, record.class_name)
