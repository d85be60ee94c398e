import pytest
import torch

from uie_lightning.data.image_files import read_rgb
from uie_lightning.media.folders import pair_by_stem
from uie_lightning.weights.store import SHIPPED, load_model

NAMES = ["tonefield-uieb", "tonefield-lsui"]


@pytest.fixture(scope="module", params=NAMES)
def network(request):
    return load_model(request.param).network.requires_grad_(False)


def psnr(output, target):
    return -10 * (output.clamp(0, 1) - target).square().mean((1, 2, 3)).log10().mean()


@pytest.mark.parametrize("name", NAMES)
def test_files_take_at_most_a_megabyte(name):
    assert (SHIPPED / f"{name}.safetensors").stat().st_size <= 1_000_000


@pytest.mark.parametrize("colour", [(0.02, 0.03, 0.04), (0.05, 0.4, 0.6), (0.2, 0.6, 0.3)])
def test_noise_in_a_flat_frame_is_not_amplified(network, colour):
    torch.manual_seed(0)
    frame = (torch.tensor(colour).view(1, 3, 1, 1) + 0.01 * torch.randn(1, 3, 360, 640)).clamp(0, 1)
    assert (network(frame) - frame).abs().max() < 1 / 255


@pytest.mark.parametrize("sideways", [False, True])
def test_open_water_gets_no_bands(network, sideways):
    top, bottom = torch.tensor([[30, 140, 190], [5, 60, 120]]).view(2, 1, 3, 1, 1).float()
    water = top.lerp(bottom, torch.linspace(0, 1, 400)[:, None]).round().expand(1, 3, 400, 400) / 255
    output = network(water.mT).mT if sideways else network(water)
    assert output.diff(dim=2).abs().max() < 2 / 255


@pytest.mark.parametrize(
    ("name", "inputs", "references", "gain"),
    [("tonefield-uieb", "UIEB/raw-890", "UIEB/reference-890", 6), ("tonefield-lsui", "LSUI/input", "LSUI/GT", 6)],
)
def test_unseen_pictures_improve_and_their_references_are_left_alone(shared_data, name, inputs, references, gain):
    model = load_model(name)
    pairs = pair_by_stem(shared_data / inputs, shared_data / references)
    unseen = [pairs[key] for key in model.split["test"]]
    raw, target = (torch.stack([read_rgb(path, 256) for path in paths]) / 255 for paths in zip(*unseen, strict=True))
    with torch.no_grad():
        assert psnr(model.network(raw), target) > psnr(raw, target) + gain
        assert psnr(model.network(target), target) >= 28
