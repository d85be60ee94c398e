"""The no-reference scores in plain, vectorised NumPy and SciPy, for one H x W x 3 uint8 image.

They follow the definitions step by step and share no arithmetic with `metrics`, so they are both the benchmark's
baseline and the tests' second opinion.
"""

import numpy as np
from scipy import ndimage, special

from uie_lightning.metrics.brisque import BrisqueModel
from uie_lightning.metrics.lab import XYZ_D50
from uie_lightning.metrics.niqe import NiqeModel

_SHAPES = np.arange(200, 10001) / 1000
_RATIOS = special.gamma(2 / _SHAPES) ** 2 / (special.gamma(1 / _SHAPES) * special.gamma(3 / _SHAPES))


def plain_uiqm(image: np.ndarray) -> float:
    pixels = image.astype(np.float64)
    red, green, blue = channels = pixels.transpose(2, 0, 1)
    planes = np.sort(np.stack([red - green, (red + green) / 2 - blue]).reshape(2, -1))
    first, last = int(np.ceil(red.size / 10)), red.size - red.size // 10
    means = planes[:, first + 1 : last].sum(1) / (last - first)
    colour = -0.0268 * np.hypot(*means) + 0.1586 * np.sqrt(((planes - means[:, None]) ** 2).mean(1).sum())

    sharpness = 0.0
    for weight, channel in zip((0.299, 0.587, 0.144), channels, strict=True):
        edges = _blocks(np.hypot(ndimage.sobel(channel, 0), ndimage.sobel(channel, 1)) * channel, 10)
        low, high = edges.min((1, 2)), edges.max((1, 2))
        sharpness += weight * 2 * np.log(high[low > 0] / low[low > 0]).sum() / len(edges)

    blocks = _blocks(pixels, 10)
    low, high = blocks.min((1, 2, 3)), blocks.max((1, 2, 3))
    contrast = special.entr((high - low) / np.maximum(high + low, 1)).mean()
    return 0.0282 * colour + 0.2953 * sharpness + 3.5753 * contrast


def plain_uciqe(image: np.ndarray) -> float:
    encoded = image.reshape(-1, 3) / 255
    linear = np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)
    xyz = linear @ np.transpose(XYZ_D50) / np.sum(XYZ_D50, axis=1)
    x, y, z = np.where(xyz > 216 / 24389, np.cbrt(xyz), (24389 / 27 * xyz + 16) / 116).T
    lab = np.stack([2.55 * (116 * y - 16), 500 * (x - y) + 128, 200 * (y - z) + 128])
    lightness, a, b = np.floor(lab + 0.5).clip(0, 255) / 255
    chroma = np.hypot(a, b)
    ordered = np.sort(lightness)
    contrast = ordered[int(np.ceil(99 * len(ordered) / 100)) - 1] - ordered[len(ordered) // 100]
    spread = np.sqrt(np.abs(1 - (chroma.mean() / chroma) ** 2).mean())
    return 0.4680 * spread + 0.2745 * contrast + 0.2576 * (chroma / np.hypot(chroma, lightness)).mean()


def plain_niqe(image: np.ndarray, model: NiqeModel) -> float:
    luma = _grey(image)[: image.shape[0] // 96 * 96, : image.shape[1] // 96 * 96]
    scales = [
        [_niqe_features(block) for block in _blocks(_normalise(plane, "nearest"), side)]
        for plane, side in ((luma, 96), (_halve(luma), 48))
    ]
    features = np.hstack(scales)
    gap = model.mean.numpy() - features.mean(0)
    return np.sqrt(gap @ np.linalg.pinv((model.covariance.numpy() + np.cov(features.T)) / 2) @ gap)


def plain_brisque(image: np.ndarray, model: BrisqueModel) -> float:
    features = []
    luma = _grey(image)
    for plane in (luma, _halve(luma)):
        z = _normalise(plane, "constant")
        variance = (z**2).mean()
        features += [_SHAPES[np.abs(1 / _RATIOS - variance / np.abs(z).mean() ** 2).argmin()], variance]
        for shift in ((0, 1), (1, 0), (1, 1), (-1, 1)):
            shape, mean, deviations, _ = _fit(z * np.roll(z, shift, (0, 1)))
            features += [shape, mean, *deviations**2]
    low, high = model.ranges.numpy()
    distances = ((2 * (features - low) / (high - low) - 1 - model.vectors.numpy()) ** 2).sum(1)
    return model.coefficients.numpy() @ np.exp(-model.gamma * distances) - model.rho


def _blocks(array: np.ndarray, side: int) -> np.ndarray:
    rows, columns = array.shape[0] // side, array.shape[1] // side
    tiled = array[: rows * side, : columns * side].reshape(rows, side, columns, side, *array.shape[2:])
    return tiled.swapaxes(1, 2).reshape(rows * columns, side, side, *array.shape[2:])


def _grey(image: np.ndarray) -> np.ndarray:
    return np.round(image @ np.array([0.298936021293775, 0.587043074451121, 0.114020904255103]))


def _normalise(luma: np.ndarray, padding: str) -> np.ndarray:
    mean, squares = (ndimage.gaussian_filter(plane, 7 / 6, mode=padding, radius=3) for plane in (luma, luma**2))
    return (luma - mean) / (np.sqrt(np.abs(squares - mean**2)) + 1)


def _halve(luma: np.ndarray) -> np.ndarray:
    weights = np.array([-3, -9, 29, 111, 111, 29, -9, -3]) / 256
    rows = ndimage.correlate1d(luma, weights, axis=0, origin=-1)[::2]
    return ndimage.correlate1d(rows, weights, axis=1, origin=-1)[:, ::2]


def _fit(sample: np.ndarray) -> tuple[float, float, np.ndarray, np.ndarray]:
    """The shape, mean, two deviations and two scales of an asymmetric generalised Gaussian."""
    deviations = np.sqrt([(sample[sample < 0] ** 2).mean(), (sample[sample > 0] ** 2).mean()])
    skew = deviations[0] / deviations[1]
    target = np.abs(sample).mean() ** 2 / (sample**2).mean() * (skew**3 + 1) * (skew + 1) / (skew**2 + 1) ** 2
    shape = _SHAPES[np.abs(_RATIOS - target).argmin()]
    first, second, third = special.gamma(np.array([1, 2, 3]) / shape)
    scales = deviations * np.sqrt(first / third)
    return shape, (scales[1] - scales[0]) * second / first, deviations, scales


def _niqe_features(block: np.ndarray) -> list[float]:
    shape, _, _, scales = _fit(block)
    features = [shape, scales.mean()]
    for shift in ((0, 1), (1, 0), (1, 1), (1, -1)):
        shape, mean, _, scales = _fit(block * np.roll(block, shift, (0, 1)))
        features += [shape, mean, *scales]
    return features
