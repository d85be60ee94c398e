"""Proving, on this machine, that the fast path gives what plain float32 gives."""

import copy
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves

from uie_lightning.speed.choices import exercising_shortcuts
from uie_lightning.speed.layers import Changes, changed_classes, faster_classes
from uie_lightning.stopping import raise_if_stopped

_HEIGHT, _WIDTH = 32, 40
# Some networks enlarge every picture. Their layers are checked on a corner of the map.
_LARGEST_SIDE = 34


class _Tolerance(NamedTuple):
    """The largest error, as a share of the plain tensor's norm."""

    output: float
    gradient: float
    floor: float = 0.01
    """This share of all tensors' norm is added to each one's: the gradient of a bias before a norm is all rounding."""


# By whether products are rounded, as bfloat16 and a GPU's TF32 round them. A layer alone is smooth, and can be held
# tightly; in a whole network, rounding switches some ReLUs, and each of those changes the gradient by a step.
_FOR_A_LAYER = {False: _Tolerance(1e-3, 1e-3), True: _Tolerance(0.03, 0.05)}
_FOR_A_NETWORK = {False: _Tolerance(0.01, 0.2), True: _Tolerance(0.1, 0.6, floor=0.1)}


def fast_path_fault(
    network: nn.Module,
    loss: nn.Module | None = None,
    *,
    device: torch.device,
    precision: torch.dtype | None = None,
    gradients: bool = True,
    compiled: bool = False,
) -> str | None:
    """How the fast layers, under autocast to `precision`, differ from plain float32; None if they do not.

    Each kind of fast layer is compared alone, with random weights, and then the whole network, with random values in
    place of any weights that are all zero. So is a loss's backbone. The modules and the random state stay as they are.
    `compiled` adds a comparison of the compiled network, which takes minutes.
    """
    backbones = [term.features for term in (loss.modules() if loss else ()) if type(term).__name__ == "PerceptualLoss"]
    check = _Check(device, precision, gradients, compiled, torch.Generator().manual_seed(0))
    for subject in [network, *backbones]:
        assert isinstance(subject, nn.Module)
        if precision is None and not compiled and not faster_classes(subject):
            continue
        try:
            with torch.inference_mode(False), torch.set_grad_enabled(gradients), exercising_shortcuts():
                fault = next(check.faults(subject), None)
        except Exception as error:  # A network's own code can raise anything.
            raise_if_stopped()
            fault = f" failed on a small batch ({' '.join(str(error).split())[:160] or type(error).__name__})"
        if fault:
            return type(subject).__name__ + fault
    return None


@dataclass
class _Check:
    device: torch.device
    precision: torch.dtype | None
    gradients: bool
    compiled: bool
    random: torch.Generator

    @property
    def is_rounded(self) -> bool:
        return self.precision is not None or self.device.type != "cpu"

    def faults(self, original: nn.Module) -> Iterator[str]:
        network = copy.deepcopy(original).to(self.device, torch.float32).eval().requires_grad_(self.gradients)
        for weight in network.parameters():
            if not weight.any():
                self._shake(weight, most=0.1)
        changes, names = faster_classes(network), {layer: name for name, layer in network.named_modules()}
        images = torch.rand(1, 3, _HEIGHT, _WIDTH, generator=self.random).to(self.device)
        calls: dict[str, tuple[nn.Module, tuple[Any, ...], dict[str, Any]]] = {}

        def note(layer: nn.Module, arguments: tuple[Any, ...], options: dict[str, Any]) -> None:
            if type(layer) is changes[layer] and arguments:
                given = [value is None for value in (*arguments, *options.values())]
                calls.setdefault(f"{layer} {arguments[0].is_contiguous()} {given}", (layer, arguments, options))

        with ExitStack() as hooks:
            for layer in changes:
                hooks.enter_context(layer.register_forward_pre_hook(note, with_kwargs=True))
            whole = self._difference(network, changes, (images,), {}, _FOR_A_NETWORK[self.is_rounded])
        if self.compiled and not whole:
            fast = torch.compile(network, dynamic=False)
            whole = self._difference(network, changes, (images,), {}, _FOR_A_NETWORK[self.is_rounded], fast)
            whole = whole and f"once compiled, {whole}"
        for layer, (features, *others), options in calls.values():
            for weight in layer.parameters():
                self._shake(weight, most=1)
            own = {part: changes[part] for part in layer.modules() if part in changes}
            # Rounding adds up within a block of fast layers, each of which has a comparison of its own.
            check = self if len(own) == 1 else replace(self, precision=None)
            inputs = self._like(features), *others
            if fault := check._difference(layer, own, inputs, options, _FOR_A_LAYER[check.is_rounded]):
                yield f"'s layer {names[layer]}: {fault}"
        if whole:
            yield f": {whole}"

    def _difference(
        self,
        module: nn.Module,
        changes: Changes,
        inputs: tuple[Any, ...],
        options: dict[str, Any],
        most: _Tolerance,
        fast: Callable[..., Any] | None = None,
    ) -> str | None:
        sources: dict[str, Tensor] = dict(module.named_parameters())
        if not sources or inputs[0].requires_grad:
            sources["its input"] = inputs[0].requires_grad_(self.gradients)
        wanted, wanted_gradients = self._run(module, {}, None, inputs, options, sources)
        found, found_gradients = self._run(fast or module, changes, self.precision, inputs, options, sources)
        if not (error := max(_errors(found, wanted, most.floor))) <= most.output:
            return f"the output is {error:.1%} from plain float32's"
        for name, error in zip(sources, _errors(found_gradients, wanted_gradients, most.floor), strict=self.gradients):
            if not error <= most.gradient:
                return f"the gradient of {name} is {error:.1%} from plain float32's"
        return None

    def _run(
        self,
        module: Callable[..., Any],
        changes: Changes,
        precision: torch.dtype | None,
        inputs: tuple[Any, ...],
        options: dict[str, Any],
        sources: dict[str, Tensor],
    ) -> tuple[list[Tensor], list[Tensor]]:
        kind = self.device.type
        # Both sides also draw the same noise, if the network draws any.
        with torch.random.fork_rng([] if kind == "cpu" else [self.device], device_type=kind), changed_classes(changes):
            with torch.autocast(kind, precision, enabled=precision is not None):
                outputs = [leaf for leaf in tree_leaves(module(*inputs, **options)) if isinstance(leaf, Tensor)]
            if not self.gradients:
                return outputs, []
            random = torch.Generator().manual_seed(1)
            total = sum((part * torch.randn(part.shape, generator=random).to(self.device)).sum() for part in outputs)
            assert isinstance(total, Tensor)
            return outputs, list(torch.autograd.grad(total, list(sources.values()), materialize_grads=True))

    def _like(self, features: Tensor) -> Tensor:
        """Random values in the same layout, for twice the images, so that a layer that mixes them up fails."""
        is_map = features.ndim == 4
        corner = features[..., :_LARGEST_SIDE, :_LARGEST_SIDE] if is_map else features
        values = torch.randn(2 * len(corner), *corner.shape[1:], generator=self.random).to(self.device)
        layout = torch.channels_last if is_map and not features.is_contiguous() else torch.contiguous_format
        return values.contiguous(memory_format=layout).requires_grad_(self.gradients)

    def _shake(self, weight: Tensor, *, most: float) -> None:
        spread = min(most, weight.shape[1:].numel() ** -0.5)
        weight.data += spread * torch.randn(weight.shape, generator=self.random).to(self.device)


@torch.no_grad()
def _errors(found: list[Tensor], wanted: list[Tensor], floor: float) -> list[float]:
    if not wanted:
        return []
    sizes = torch.stack([tensor.float().norm() for tensor in wanted])
    gaps = torch.stack([(ours.float() - plain).norm() for ours, plain in zip(found, wanted, strict=True)])
    return (gaps / (sizes + floor * sizes.norm() + 1e-30)).nan_to_num(nan=torch.inf, posinf=torch.inf).tolist()
