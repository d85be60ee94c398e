"""PUGAN's first stage: its physics networks learn from synthetic water, whose depth and attenuation are known."""

from collections.abc import Collection
from functools import cached_property
from random import Random
from typing import Any

import torch
from lightning import Callback, LightningModule, Trainer
from rich.progress import track
from torch import Tensor
from torch.nn import functional

from uie_lightning.data.batches import as_images, collate
from uie_lightning.data.synthesis.demo import demo
from uie_lightning.data.synthesis.source import SyntheticSource, WaterTypes
from uie_lightning.errors import UserError
from uie_lightning.imaging.formation import transmission
from uie_lightning.networks.baselines.water_physics import LOWEST_TRANSMISSION, WaterEstimate, WaterPhysics

_DEMO_SCENES = 60


class PhysicsPretraining(Callback):
    """Before a run, trains its physics networks unless a checkpoint brought trained ones, and keeps them frozen.

    The scenes are the RGB-D set at `root`; or else reefs, if `generated`, or the set in the data folder. Scenes that
    the run validates or tests on are left out. It takes no more steps than the run itself.
    """

    def __init__(
        self,
        *,
        water: WaterTypes,
        root: str | None = None,
        generated: bool = False,
        farthest: float = 10.0,
        steps: int = 2000,
        batch_size: int = 2,
        lr: float = 1e-3,
        weight_decay: float = 1e-3,
    ) -> None:
        self.water = water
        self.root = root
        self.generated = generated
        self.farthest = farthest
        self.steps = steps
        self.batch_size = batch_size
        self.lr = lr
        self.weight_decay = weight_decay

    @cached_property
    def source(self) -> SyntheticSource:
        """Not before it is needed, so that trained physics networks can be used without any scenes."""
        if self.generated and not self.root:
            return demo(scenes=_DEMO_SCENES, water=self.water, farthest=self.farthest)
        try:
            return SyntheticSource(root=self.root, water=self.water, farthest=self.farthest)
        except UserError as error:
            cause = str(error).replace("data.root", "recipe.callbacks.physics.root")
            raise UserError(
                f"PUGAN's physics networks learn from real scenes with depth. {cause}. "
                "For a trial, recipe.callbacks.physics.generated=true draws reefs"
            ) from error

    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        # Now, because DDP and the optimiser are about to collect the weights that need gradients.
        for physics in _physics_in(pl_module):
            physics.requires_grad_(False).eval()

    def on_fit_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        for physics in _physics_in(pl_module):
            if not physics.is_trained():
                steps = int(min(self.steps, trainer.estimated_stepping_batches))
                progress = trainer.is_global_zero and bool(trainer.progress_bar_callback)
                self.fit(physics, steps, held_out=self._held_out(trainer), progress=progress)
                state = {name: tensor.cpu() for name, tensor in physics.state_dict().items()}
                physics.load_state_dict(trainer.strategy.broadcast(state))

    def _held_out(self, trainer: Any) -> set[str]:
        data = trainer.datamodule
        is_same_set = (
            isinstance(source := getattr(data, "source", None), SyntheticSource) and source.name == self.source.name
        )
        return {*data.split.val, *data.split.test} if is_same_set else set()

    def fit(self, physics: WaterPhysics, steps: int, *, held_out: Collection[str] = (), progress: bool = False) -> None:
        weights = list(physics.requires_grad_().train().parameters())
        optimizer = torch.optim.Adam(weights, self.lr, weight_decay=self.weight_decay)
        random = Random(0)
        for _ in track(range(steps), f"Physics networks on {self.source.name}", disable=not progress):
            images, *truth = (part.to(weights[0]) for part in self.draw(random, physics.size, held_out))
            physics_loss(physics(images), WaterEstimate(*truth)).backward()
            optimizer.step()
            optimizer.zero_grad()
        physics.requires_grad_(False).eval()

    def draw(self, random: Random, size: int, held_out: Collection[str] = ()) -> list[Tensor]:
        """A batch of images, followed by the fields of their true `WaterEstimate`."""
        source = self.source
        names = random.choices(sorted(source.scenes.keys() - held_out), k=self.batch_size)
        batch = collate([source.load(name, random.randrange(source.variants), size, training=True) for name in names])
        distance, energy = batch["distance"], batch["residual_energy"]
        remaining = transmission(distance, energy).mean(1, keepdim=True).clamp_min(LOWEST_TRANSMISSION)
        return [as_images(batch)["input"], distance / source.farthest, -energy.log(), remaining]


def physics_loss(estimate: WaterEstimate, truth: WaterEstimate) -> Tensor:
    pairs = zip(estimate, truth, strict=True)
    return torch.stack([5 * functional.l1_loss(*pair) + functional.mse_loss(*pair) for pair in pairs]).sum()


def _physics_in(module: LightningModule) -> list[WaterPhysics]:
    return [part for part in module.modules() if isinstance(part, WaterPhysics)]
