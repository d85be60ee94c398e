"""Adversarial objectives. Each owns its critic; a candidate or reference is a list of images, finest first."""

import torch
from torch import Tensor, nn
from torch.func import functional_call


class AdversarialLoss(nn.Module):
    """The two players' losses. Neither sends a gradient to the other player, so one backward pass can serve both."""

    def __init__(self, *, critic: nn.Module, weight: float) -> None:
        """`weight` is that of the generator's loss among its other terms."""
        super().__init__()
        self.critic = critic
        self.weight = weight

    def generator_loss(self, candidate: list[Tensor], condition: Tensor) -> Tensor:
        constants = {name: parameter.detach() for name, parameter in self.critic.named_parameters()}
        return self._fooling(functional_call(self.critic, constants, (candidate, condition)).float())

    def critic_loss(self, candidate: list[Tensor], reference: list[Tensor], condition: Tensor) -> Tensor:
        return self._judging([images.detach().float() for images in candidate], reference, condition.detach())

    def _fooling(self, scores: Tensor) -> Tensor:
        raise NotImplementedError

    def _judging(self, candidate: list[Tensor], reference: list[Tensor], condition: Tensor) -> Tensor:
        raise NotImplementedError


class LeastSquaresGAN(AdversarialLoss):
    """The critic aims at 1 for references and 0 for candidates. `sum_patches` sums its map instead of averaging."""

    def __init__(
        self, *, critic: nn.Module, weight: float = 1.0, critic_weight: float = 1.0, sum_patches: bool = False
    ) -> None:
        super().__init__(critic=critic, weight=weight)
        self.critic_weight = critic_weight
        self.sum_patches = sum_patches

    def _fooling(self, scores: Tensor) -> Tensor:
        return self._error(scores, 1)

    def _judging(self, candidate: list[Tensor], reference: list[Tensor], condition: Tensor) -> Tensor:
        real, fake = self.critic(reference, condition), self.critic(candidate, condition)
        return self.critic_weight * (self._error(real, 1) + self._error(fake, 0))

    def _error(self, scores: Tensor, label: float) -> Tensor:
        errors = (scores.float() - label).square()
        return errors.flatten(1).sum(1).mean() if self.sum_patches else errors.mean()


class WassersteinGAN(AdversarialLoss):
    """WGAN-GP: the critic's slope is drawn towards 1 at random blends of candidate and reference."""

    def __init__(self, *, critic: nn.Module, weight: float = 1.0, penalty: float = 10.0) -> None:
        super().__init__(critic=critic, weight=weight)
        self.penalty = penalty

    def _fooling(self, scores: Tensor) -> Tensor:
        return -scores.mean()

    def _judging(self, candidate: list[Tensor], reference: list[Tensor], condition: Tensor) -> Tensor:
        gap = self.critic(candidate, condition).float().mean() - self.critic(reference, condition).float().mean()
        # Loss scaling does not reach this inner gradient, which would underflow in half precision.
        with torch.autocast(condition.device.type, enabled=False):
            share = torch.rand_like(reference[0][:, :1, :1, :1])
            blend = candidate[0].lerp(reference[0], share).requires_grad_()
            (slope,) = torch.autograd.grad(self.critic([blend], condition.float()).sum(), blend, create_graph=True)
        # The papers' images are in [−1, 1], where the slope is half as steep.
        return gap + self.penalty * (slope.flatten(1).norm(dim=1) / 2 - 1).square().mean()
