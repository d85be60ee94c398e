"""Building the network that a file describes, without letting the file choose what code runs."""

import threading
from importlib import import_module
from pathlib import Path

from torch import Tensor, nn
from torch.nn.modules.module import register_module_module_registration_hook
from torch.nn.modules.module import register_module_parameter_registration_hook as register_parameter_hook

from uie_lightning import networks
from uie_lightning.errors import UserError
from uie_lightning.weights.record import ModelRecord

MOST_MODULES = 100_000
# Room for a parameter that is registered more than once while its module is built.
_SPARE_VALUES = 1_000_000


def build_network(record: ModelRecord, state: dict[str, Tensor], path: Path, user_class: str | None) -> nn.Module:
    """Build the recorded network and load `state` into it. It may be no larger than the weights that the file holds."""
    network_class = _network_class(record, path, user_class)
    values_left, modules_left = 2 * sum(tensor.numel() for tensor in state.values()) + _SPARE_VALUES, MOST_MODULES
    builder = threading.get_ident()

    # Layers register a parameter before they fill it, so an oversized one is refused before it takes memory.
    def spend(module: nn.Module, name: str, part: nn.Module | nn.Parameter | None) -> None:
        nonlocal values_left, modules_left
        if threading.get_ident() != builder:
            return
        values_left -= part.numel() if isinstance(part, Tensor) else 0
        modules_left -= isinstance(part, nn.Module)
        if min(values_left, modules_left) < 0:
            raise UserError(f"{path}: its arguments ask for a larger network than its weights fill")

    try:
        with register_parameter_hook(spend), register_module_module_registration_hook(spend):
            network = network_class(**record.arguments)
        network.load_state_dict(state)
    except (TypeError, ValueError, RuntimeError, ArithmeticError) as error:
        cause = " ".join(str(error).split())[:200]
        raise UserError(f"{path}: its weights and arguments do not fit {network_class.__name__} ({cause})") from error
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
