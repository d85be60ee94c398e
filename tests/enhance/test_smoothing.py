from dataclasses import dataclass

import cv2
import numpy as np
import pytest

from uie_lightning.enhance.models import open_model
from uie_lightning.enhance.smoothing import GLIMPSE_SIZE, steady


@dataclass
class Frame:
    picture: np.ndarray
    seconds: float
    nbytes: int = 1

    def pixels(self):
        return self.picture

    def glimpse(self):
        return cv2.resize(self.picture, GLIMPSE_SIZE, interpolation=cv2.INTER_NEAREST)


@pytest.fixture(scope="module")
def corrector():
    return open_model("tonefield-uieb").corrector


def filmed(pictures):
    return [Frame(picture, index / 30) for index, picture in enumerate(pictures)]


@pytest.mark.parametrize("frames_to_switch", [1, 15, 90])
@pytest.mark.parametrize("direction", [1, -1])
def test_a_lamp_clips_no_more_than_each_frame_alone(corrector, reef, frames_to_switch, direction):
    rows, columns = np.mgrid[-1:1:64j, -1:1:96j]
    beam = np.exp(-3 * (rows**2 + columns**2))[..., None] * (130, 50, 20)
    powers = ((np.arange(frames_to_switch + 30) - 15) / frames_to_switch).clip(0, 1)[::direction]
    for frame, coefficients in steady(filmed((reef() + power * beam).astype(np.uint8) for power in powers), corrector):
        results = corrector.apply(frame.picture, coefficients), corrector.correct(frame.picture)
        in_clip, alone = ((pixels == 255).any(2).mean() for pixels in results)
        assert in_clip <= alone + 0.01


def test_a_shot_leans_towards_its_future_and_never_across_a_cut(corrector, reef):
    first, brighter, other = reef(), reef() + 2, reef(seed=1)[..., [0, 2, 1]] // 2
    results = [values for _, values in steady(filmed([first] * 9 + [brighter] * 8 + [other] * 9), corrector)]
    start, step = corrector.estimate(first), corrector.estimate(brighter) - corrector.estimate(first)
    shares = [np.vdot(values - start, step) / np.vdot(step, step) for values in results[:17]]
    assert 0.1 < min(shares) <= max(shares) < 0.9
    assert np.allclose(results[17:], corrector.estimate(other), atol=1e-5)


@pytest.mark.parametrize(("nbytes", "most_held"), [(1, 40), (25_000_000, 17), (10**9, 2)])
def test_frames_come_in_order_and_few_are_held(corrector, reef, nbytes, most_held):
    read, picture = [], reef()

    def frames():
        for index in range(100):
            read.append(Frame(picture, index / 30, nbytes))
            yield read[-1]

    for index, (frame, _) in enumerate(steady(frames(), corrector)):
        assert frame is read[index] and len(read) - index <= most_held
    assert index == 99
