import pytest
import torch

from uie_lightning.bench.trust.checks import trust_rows
from uie_lightning.data.image_files import read_rgb
from uie_lightning.enhance import DEFAULT_MODEL
from uie_lightning.enhance.models import open_model
from uie_lightning.media.folders import pair_by_stem
from uie_lightning.weights.store import SHIPPED, load_model

NAMES = ["tonefield-dive", "tonefield-uieb", "tonefield-lsui"]


@pytest.fixture(scope="module", params=NAMES[:2])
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


@pytest.mark.parametrize("name", NAMES[:2])
def test_unseen_pictures_improve_and_their_references_are_left_alone(shared_data, name):
    model = load_model(name)
    raw, target = unseen_pairs(model, shared_data / "UIEB/raw-890", shared_data / "UIEB/reference-890")
    with torch.no_grad():
        assert psnr(model.network(raw), target) > psnr(raw, target) + 6
        assert psnr(model.network(target), target) >= 28


def test_the_lsui_weights_gain_nine_decibels_on_their_test_set(shared_data):
    model = load_model("tonefield-lsui")
    raw, target = unseen_pairs(model, shared_data / "LSUI/input", shared_data / "LSUI/GT")
    with torch.no_grad():
        assert psnr(model.network(raw), target) > psnr(raw, target) + 9


def unseen_pairs(model, inputs, references):
    pairs = pair_by_stem(inputs, references)
    names = [name for name in model.split["test"] if name in pairs]
    unseen = [pairs[name] for name in names[:: max(1, len(names) // 22)]]
    return (torch.stack([read_rgb(path, 256) for path in paths]) / 255 for paths in zip(*unseen, strict=True))


# The model card gives this one as above its limit.
KNOWN_MISSES = {("Drift with exposure, a*b*", "SQUID"): 4.4}


def worse_than_the_card(data):
    rows = [row for row in trust_rows({"it": open_model(DEFAULT_MODEL).corrector.correct}, data) if row["count"]]
    assert rows
    return [
        row
        for row in rows
        if row["results"]["it"]["mean"] > KNOWN_MISSES.get((row["check"], row["pictures"]), row["limit"])
    ]


def test_the_default_keeps_its_figures_on_generated_pictures(tmp_path):
    assert worse_than_the_card(tmp_path) == []


def test_the_default_keeps_its_figures_on_real_photos(shared_data):
    assert worse_than_the_card(shared_data) == []
