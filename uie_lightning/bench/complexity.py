"""Parameters, multiply-adds and time of every method at its paper's size."""

from collections.abc import Iterable
from functools import partial

import torch
from hydra import compose, initialize_config_dir
from hydra.utils import instantiate

from uie_lightning.bench.timing import Row, comparison_row, median_seconds
from uie_lightning.configs import CONFIG_FOLDER
from uie_lightning.networks.cost import count_multiply_adds, count_parameters

BASELINE = "pcafa"


def complexity_rows(models: Iterable[str] | None = None, *, size: int = 256, baseline: str = BASELINE) -> list[Row]:
    """One size×size image on the CPU. Speed does not depend on the weights, so the networks are untrained."""
    if models is None:
        configs = sorted(path.stem for path in (CONFIG_FOLDER / "model").glob("*.yaml"))
        models = [name for name in configs if name != "identity" and not name.endswith("_small")]
    image, costs = torch.rand(1, 3, size, size), {}
    for name in dict.fromkeys([baseline, *models]):
        with initialize_config_dir(str(CONFIG_FOLDER), version_base="1.3"):
            network = instantiate(compose(f"model/{name}").model, _convert_="all").eval()
        counts: Row = {"parameters": count_parameters(network), "multiply_adds": count_multiply_adds(network, size)}
        with torch.inference_mode():
            (seconds,) = median_seconds(partial(network, image), repeats=3)
        costs[name] = seconds, counts
    return [
        comparison_row(name, seconds, baseline=baseline, baseline_value=costs[baseline][0], **counts)
        for name, (seconds, counts) in costs.items()
    ]
