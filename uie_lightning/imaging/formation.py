"""The underwater image formation model (Hu et al., Eq. 1 and 2)."""

from torch import Tensor


def transmission(distance: Tensor, residual_energy: Tensor) -> Tensor:
    """The share of light left after `distance` (…×1×H×W, metres), given the share left after one metre (…×3)."""
    return (residual_energy.log()[..., None, None] * distance).exp()


def underwater(scene: Tensor, distance: Tensor, residual_energy: Tensor, background: Tensor) -> Tensor:
    """See `scene` (…×3×H×W) through water whose background light is `background` (…×3)."""
    remaining = transmission(distance, residual_energy)
    return scene * remaining + background[..., None, None] * (1 - remaining)
