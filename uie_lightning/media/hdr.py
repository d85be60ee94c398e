"""Between an HLG or PQ signal and the ordinary sRGB picture that the networks know."""

from functools import lru_cache

import cv2
import numpy as np

# Codes of ITU-T H.273, as video and HEIF files give them.
HDR_TRANSFERS = {16: "PQ", 18: "HLG"}
BT709, BT2020 = 1, 9
# The x and y of red, green and blue. All have D65 as their white.
PRIMARIES = {
    BT709: ((0.64, 0.33), (0.3, 0.6), (0.15, 0.06)),
    BT2020: ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046)),
    12: ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06)),
}
D65 = (0.3127, 0.329)

_PEAK_NITS = 1000
# The peak on the scale of the curve. This puts HDR's mid-grey near sRGB's, and its reference white at 82 %.
_PEAK = 8
# The reference display of ITU-R BT.2100 shows HLG's light raised to this power.
_HLG_GAMMA = 1.2
_LEVELS = np.linspace(0, 1, 65536)


class ToneMap:
    """Reinhard's curve on the strongest channel, which keeps every colour's hue and saturation, and can be undone.

    Pixels are H×W×3 uint16. Light is linear BT.709, with 1 at 1,000 nits.
    """

    def __init__(self, transfer: int, primaries: int) -> None:
        is_pq = HDR_TRANSFERS[transfer] == "PQ"
        light, self._gamma = (_pq_light(_LEVELS), 1.0) if is_pq else (_hlg_light(_LEVELS), _HLG_GAMMA)
        linear = srgb_to_linear(_LEVELS)
        self._gamut = np.linalg.solve(_to_xyz(BT709), _to_xyz(primaries if primaries in PRIMARIES else BT2020))
        self._light_of_signal, self._light_of_ordinary = light.astype(np.float32), linear.astype(np.float32)
        self._ordinary_of_light = _table(np.interp(_LEVELS, linear, _LEVELS))
        # Indexed by the root of the light, since 16 linear bits are too few for HDR's shadows.
        self._most_light = float(light[-1])
        self._signal_of_root = _table(np.interp(_LEVELS**2 * self._most_light, light, _LEVELS))
        expanded = np.interp(linear, self._curve(_LEVELS**2), _LEVELS**2)
        self._expansion = (expanded / linear.clip(1e-9)).astype(np.float32)

    def to_ordinary(self, signal: np.ndarray) -> np.ndarray:
        light = self._light(signal)
        strongest = _strongest(light).clip(1e-9)
        scale = self._curve(strongest.clip(max=1)) / strongest
        return cv2.LUT(
            cv2.multiply(light, cv2.merge([scale] * 3), scale=65535, dtype=cv2.CV_16U), self._ordinary_of_light
        )

    def to_hdr(self, ordinary: np.ndarray, *, original: np.ndarray) -> np.ndarray:
        """Highlights above 1,000 nits have no place in the ordinary picture, and get their excess from `original`."""
        scale = cv2.LUT(_strongest(ordinary), self._expansion) * _strongest(self._light(original)).clip(1)
        light = cv2.multiply(cv2.LUT(ordinary, self._light_of_ordinary), cv2.merge([scale] * 3))
        squares = cv2.transform(light, np.linalg.inv(self._gamut) * 65535**2 / self._most_light)
        return cv2.LUT(np.sqrt(squares.clip(0, 65535.0**2)).round().astype(np.uint16), self._signal_of_root)

    def _light(self, signal: np.ndarray) -> np.ndarray:
        return cv2.transform(cv2.LUT(signal, self._light_of_signal), self._gamut)

    def _curve(self, light: np.ndarray) -> np.ndarray:
        shown = _PEAK * light**self._gamma
        return shown * (1 + shown / _PEAK**2) / (1 + shown)


@lru_cache(maxsize=4)
def tone_map(transfer: int, primaries: int) -> ToneMap | None:
    """None for a picture that is not HDR."""
    return ToneMap(transfer, primaries) if transfer in HDR_TRANSFERS else None


def srgb_to_linear(values: np.ndarray) -> np.ndarray:
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def _pq_light(signal: np.ndarray) -> np.ndarray:
    power = signal ** (1 / 78.84375)
    nits = 10_000 * ((power - 0.8359375).clip(min=0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)
    return nits / _PEAK_NITS


def _hlg_light(signal: np.ndarray) -> np.ndarray:
    return np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)


def _strongest(pixels: np.ndarray) -> np.ndarray:
    return np.maximum(np.maximum(pixels[..., 0], pixels[..., 1]), pixels[..., 2])


def _to_xyz(primaries: int) -> np.ndarray:
    *colours, white = ([x, y, 1 - x - y] for x, y in (*PRIMARIES[primaries], D65))
    matrix = np.transpose(colours)
    return matrix * np.linalg.solve(matrix, white)


def _table(values: np.ndarray) -> np.ndarray:
    return np.rint(values.clip(0, 1) * 65535).astype(np.uint16)
