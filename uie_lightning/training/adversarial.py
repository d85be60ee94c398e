"""Training a network against references and critics: the module of FUnIE-GAN, UGAN, U-shape and PUGAN."""

from collections.abc import Mapping
from typing import Any

import torch
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor, nn
from torch.optim import Optimizer

from uie_lightning.errors import UserError
from uie_lightning.losses.adversarial import AdversarialLoss
from uie_lightning.networks.baselines.pugan import PUGAN
from uie_lightning.networks.baselines.ushape import SideOutputs, UShapeTransformer
from uie_lightning.networks.baselines.water_physics import WaterPhysics
from uie_lightning.networks.contract import resize
from uie_lightning.training.base import EnhancementModule, Objective


class AdversarialModule(EnhancementModule):
    """The critics learn on every step, and the generator on every `critic_steps`-th.

    Both learn from one backward pass and one optimiser, where the papers alternate. Optimisation so stays automatic,
    and Lightning's clipping, accumulation, loss scaling, step counting and plain DDP work as for any other network.
    """

    def __init__(
        self,
        *,
        adversaries: Mapping[str, AdversarialLoss],
        critic_steps: int = 1,
        multi_scale: bool = False,
        depth_condition: bool = False,
        **common: Any,
    ) -> None:
        """`multi_scale` judges four sizes. `depth_condition` shows critics the input's depth in place of the input."""
        super().__init__(**common)
        if critic_steps < 1:
            raise UserError(f"recipe.module.critic_steps must be at least 1, not {critic_steps}")
        self.adversaries: Any = nn.ModuleDict({name: loss for name, loss in adversaries.items() if loss.weight != 0})
        self.critic_steps = critic_steps
        self.multi_scale = multi_scale
        self.side_outputs: SideOutputs | None = None
        if multi_scale and isinstance(self.network, UShapeTransformer):
            self.side_outputs = SideOutputs(width=self.network.head.in_channels)
        self.physics: WaterPhysics | None = None
        if depth_condition:
            self.physics = self.network.physics if isinstance(self.network, PUGAN) else WaterPhysics()

    def objective(self, inputs: Tensor, targets: Tensor, step: int) -> Objective:
        with torch.set_grad_enabled(self._generator_learns(step)):
            outputs, extra = self._generate(inputs)
            references = [resize(targets, *images.shape[-2:]) for images in outputs]
            condition = inputs if self.physics is None else self.physics.depth(inputs)
            pairs = zip(outputs, references, strict=True)
            sized = (self.losses(own, wanted, input=resize(inputs, *own.shape[-2:]), **extra) for own, wanted in pairs)
            totals, by_size = zip(*sized, strict=True)
            total = torch.stack(totals).mean()
            terms = {name: torch.stack([values[name] for values in by_size]).mean() for name in by_size[0]}
            for name, adversary in self.adversaries.items():
                terms[f"{name}_adversarial"] = fooling = adversary.generator_loss(outputs, condition)
                total = total + adversary.weight * fooling
        critics = {
            f"{name}_critic": adversary.critic_loss(outputs, references, condition)
            for name, adversary in self.adversaries.items()
        }
        values = {"loss": total, **terms, **critics}
        if not self._generator_learns(step):
            # DDP waits for a gradient from every weight, so the resting generator sends zeros.
            total = torch.stack([weight.sum() for weight in self._generator_weights()]).sum() * 0
        return total + sum(critics.values()), values

    def on_before_optimizer_step(self, optimizer: Optimizer) -> None:
        if not self._generator_learns(self.global_step):
            # Given zeros, Adam would carry on with its momentum; given no gradient, it leaves a weight alone.
            for weight in self._generator_weights():
                weight.grad = None

    def configure_optimizers(self) -> OptimizerLRScheduler:
        optimizer = self.make_optimizer([*self._generator_weights(), *self.adversaries.parameters()])
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": self.scheduled(optimizer), "interval": "step"}}

    def _generate(self, inputs: Tensor) -> tuple[list[Tensor], dict[str, Any]]:
        """The picture at each size that is judged, and the network's other outputs."""
        if self.side_outputs is not None:
            return [images.float() for images in self.side_outputs(self.network, inputs)], {}
        extra = self.outputs(inputs)
        output = extra.pop("output").float()
        height, width = output.shape[-2:]
        levels = range(4 if self.multi_scale else 1)
        return [resize(output, height >> level, width >> level) for level in levels], extra

    def _generator_learns(self, step: int) -> bool:
        return step % self.critic_steps == 0

    def _generator_weights(self) -> list[nn.Parameter]:
        parts = [self.network] if self.side_outputs is None else [self.network, self.side_outputs]
        return [weight for part in parts for weight in part.parameters() if weight.requires_grad]
