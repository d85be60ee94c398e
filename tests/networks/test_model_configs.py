import inspect

import pytest
import torch
from hydra import compose, initialize_config_dir
from hydra.utils import get_class, instantiate

from uie_lightning.configs import CONFIG_FOLDER

MODELS = sorted(path.stem for path in (CONFIG_FOLDER / "model").glob("*.yaml"))


def model_config(name):
    with initialize_config_dir(str(CONFIG_FOLDER), version_base="1.3"):
        return compose("train", [f"model={name}"]).model


@pytest.mark.parametrize("name", MODELS)
def test_odd_sizes_and_a_gradient_for_every_parameter(name):
    torch.manual_seed(0)
    network = instantiate(model_config(name), _convert_="all").eval()
    with torch.no_grad():
        tiny = network(torch.rand(1, 3, 9, 17))
    output = network(torch.rand(1, 3, 37, 53))
    assert (tiny.shape, output.shape) == ((1, 3, 9, 17), (1, 3, 37, 53))
    assert tiny.isfinite().all() and output.isfinite().all()
    trainable = {key: weight for key, weight in network.named_parameters() if weight.requires_grad}
    if trainable:
        output.square().mean().backward()
    assert [key for key, weight in trainable.items() if weight.grad is None or not weight.grad.isfinite().all()] == []


@pytest.mark.parametrize("name", ["pcafa", "dual_attention"])
def test_a_class_defaults_to_its_paper_config(name):
    config = dict(model_config(name))
    parameters = inspect.signature(get_class(config.pop("_target_"))).parameters
    assert config == {
        key: list(p.default) if isinstance(p.default, tuple) else p.default for key, p in parameters.items()
    }
