import numpy as np
import pytest
from scipy import stats

from uie_lightning.report.differences import paired_difference


def test_one_run_each_agrees_with_scipys_paired_bootstrap():
    rng = np.random.default_rng(0)
    baseline = rng.normal(22, 4, 90)
    scores = baseline + rng.normal(0.3, 1, 90)
    ours = paired_difference(scores[None], baseline[None], np.arange(90))
    theirs = stats.bootstrap([scores - baseline], np.mean, method="percentile").confidence_interval
    assert ours.mean == pytest.approx(np.mean(scores - baseline))
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs), abs=0.025)


def test_pairing_cancels_the_spread_between_images():
    baseline = np.linspace(10, 35, 40)[None]
    found = paired_difference(baseline + 0.1, baseline, np.arange(40))
    assert (found.low, found.high) == pytest.approx((0.1, 0.1))


def test_seeds_that_disagree_widen_the_interval():
    baseline = np.linspace(10, 35, 400)[None]
    found = paired_difference(baseline + np.array([[-0.5], [0.3], [1.1]]), baseline, np.arange(400))
    assert found.mean == pytest.approx(0.3)
    assert found.low < 0 < found.high


def test_repeating_each_scene_does_not_narrow_the_interval():
    scores, scenes = np.random.default_rng(0).normal(0, 1, (1, 20)), np.arange(20)
    once = paired_difference(scores, np.zeros((1, 20)), scenes)
    assert paired_difference(np.tile(scores, 3), np.zeros((1, 60)), np.tile(scenes, 3)) == once


def test_equal_scores_do_not_differ():
    scores = np.random.default_rng(0).normal(22, 4, (1, 30))
    found = paired_difference(np.repeat(scores, 3, axis=0), scores, np.arange(30))
    assert found.low == found.mean == found.high == 0


def test_only_images_defined_on_both_sides_count():
    assert paired_difference(np.array([[1, 2, 50, np.nan]]), np.array([[0, 1, np.nan, 9]]), np.arange(4)).mean == 1
    assert paired_difference(np.array([[1, np.nan]]), np.array([[0.0, 1]]), np.arange(2)) is None
