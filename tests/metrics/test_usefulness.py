"""The colour error on a chart, and the keypoints that two views share."""

import math

import numpy as np
import pytest
import torch
from skimage.color import deltaE_ciede2000, rgb2lab

from uie_lightning.errors import UserError
from uie_lightning.metrics.chart import patch_errors
from uie_lightning.metrics.matches import count_matches
from uie_lightning.metrics.patches import Patch, read_patches
from uie_lightning.metrics.scoring import Scorer


def stripes(*colours):
    return torch.tensor(colours, dtype=torch.uint8).T.repeat_interleave(20, 1)[:, None].repeat(1, 10, 1)


def test_patches_are_compared_with_their_colour_or_with_grey():
    image = stripes((90, 90, 90), (0, 200, 200), (150, 60, 40), (0, 0, 0))
    patches = [Patch(0, 0), Patch(0.4, 0.5, radius=0.05), Patch(0.6, 0.5, colour=(175, 54, 60)), Patch(1, 1)]
    grey, cyan, red, black = patch_errors(image, patches).tolist()
    cyan_lab, seen, true = rgb2lab(np.uint8([[(0, 200, 200), (150, 60, 40), (175, 54, 60)]]))[0]
    assert grey == pytest.approx([0, 0], abs=1e-6) and black[1] == 90
    angle = math.degrees(math.acos(math.sqrt(2 / 3)))
    assert cyan == pytest.approx([deltaE_ciede2000(cyan_lab, cyan_lab * (1, 0, 0)), angle], abs=0.01)
    assert red[0] == pytest.approx(deltaE_ciede2000(seen, true), abs=0.01)


def test_an_image_without_patches_is_undefined():
    images = stripes((0, 0, 9)).expand(2, -1, -1, -1)
    listed, unlisted = Scorer(names=["chart_angle"])(images, charts=[[Patch(0.5, 0.5)], []])
    assert listed.values["chart_angle"] == pytest.approx(54.7356) and "no patch" in unlisted.reasons["chart_angle"]


@pytest.mark.parametrize(
    "text", ["name,x,y\na.jpg,0.25,0.5", "\ufeffBoards\r\n\r\n Y ;Name;X;note\r\n0,5; a.jpg ;25%;sand\r\n;;;\r\n"]
)
def test_positions_as_people_save_them(tmp_path, text):
    (tmp_path / "chart.csv").write_bytes(text.encode())
    assert read_patches(tmp_path / "chart.csv") == {"a.jpg": [Patch(0.25, 0.5)]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a.jpg,0.1,0.2", "header"),
        ("name,x,y\na.jpg,640,0.2", "line 2: x must.*share"),
        ("name,x,y\na.jpg,0,1,0,2", "decimal mark"),
        ("name,x,y,red,green,blue\na.jpg,0,0,9,9,", "blue must"),
        ("name,x,y,red,green,blue\na.jpg,0,0,0.5,0.2,1", "0 to 255"),
    ],
)
def test_faulty_positions_are_named(tmp_path, text, cause):
    (tmp_path / "chart.csv").write_text(text)
    with pytest.raises(UserError, match=cause):
        read_patches(tmp_path / "chart.csv")


def test_views_of_one_scene_match_and_haze_or_another_scene_loses_them():
    noise = torch.rand(2, 1, 30, 40, generator=torch.Generator().manual_seed(0))
    scene, other = torch.nn.functional.interpolate(noise, scale_factor=5, mode="bicubic").expand(-1, 3, -1, -1)
    left, right = scene[..., :160], scene[..., 8:, 37:]
    assert count_matches(left, left) > count_matches(left, right) > 100
    assert count_matches(left, other) == count_matches(0.5 + left / 20, 0.5 + right / 20) == 0
