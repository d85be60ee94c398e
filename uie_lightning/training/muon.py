"""Muon (Jordan et al., 2024) for hidden layers, with Adam for the rest."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.optim import Optimizer
from torch.optim.optimizer import ParamsT


class Muon(Optimizer):
    """Matrices and kernels follow their orthogonalised momentum, unless their group sets `orthogonalise` to False.

    `torch.optim.Muon` takes neither kernels nor biases, and computes in bfloat16, which many processors emulate.
    """

    def __init__(
        self, params: ParamsT, *, lr: float, betas: tuple[float, float] = (0.9, 0.99), weight_decay: float = 0.0
    ) -> None:
        super().__init__(params, {"lr": lr, "betas": tuple(betas), "weight_decay": weight_decay, "orthogonalise": True})

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        with torch.no_grad():
            for group in self.param_groups:
                for weight in group["params"]:
                    if weight.grad is not None:
                        update = self._update(weight, weight.grad, group)
                        weight.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=group["lr"])
        return loss

    def _update(self, weight: Tensor, gradient: Tensor, group: dict[str, Any]) -> Tensor:
        first, second = group["betas"]
        state = self.state[weight]
        if not state:
            state.update(step=0, momentum=torch.zeros_like(weight), square=torch.zeros_like(weight))
        state["step"] += 1
        momentum = state["momentum"].lerp_(gradient, 1 - first)
        if group["orthogonalise"] and weight.ndim > 1:
            direction = orthogonalise(gradient.lerp(momentum, first).flatten(1))
            # This scale gives the size of an Adam update, so one learning rate serves both.
            return direction.reshape(weight.shape) * (0.2 * max(direction.shape) ** 0.5)
        square = state["square"].lerp_(gradient.square(), 1 - second) / (1 - second ** state["step"])
        return momentum / (1 - first ** state["step"]) / (square.sqrt() + 1e-8)


def orthogonalise(matrix: Tensor) -> Tensor:
    """Bring every singular value near 1, by Newton-Schulz iteration."""
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix
