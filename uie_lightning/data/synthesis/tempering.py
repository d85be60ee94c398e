"""Takes two faults out of a benchmark's references, which were made by other methods and would be learnt."""

import numpy as np

# A pixel whose brightest channel is below the first level is never lifted, and above the second is not held back.
_BLACK, _SHADOW = 20, 45


def tempered(image: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """The uint8 3×H×W `reference` without lifted blacks, and without violet that `image` does not hold."""
    seen, target = image.astype(np.float32), reference.astype(np.float32)
    excess = (_violet(target) - _violet(seen) - 2).clip(0)
    # Violet water should be blue, and violet rock brown, so the weaker of red and blue gives way.
    is_bluish = target[2] > target[0]
    target[0] -= 0.6 * excess * is_bluish
    target[2] -= 0.6 * excess * ~is_bluish
    target[1] += 0.4 * excess
    darkness = ((_SHADOW - seen.max(0)) / (_SHADOW - _BLACK)).clip(0, 1)
    target -= darkness * (target - seen).clip(0)
    return target.round().clip(0, 255).astype(np.uint8)


def _violet(levels: np.ndarray) -> np.ndarray:
    return (np.minimum(levels[0], levels[2]) - levels[1]).clip(0)
