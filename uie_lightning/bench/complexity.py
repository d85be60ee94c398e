"""Parameters, multiply-adds and time of every method at its paper's size."""

from collections.abc import Sequence
from functools import partial

import torch

from uie_lightning.bench.subjects import named_methods, training_config, untrained_model
from uie_lightning.bench.timing import Row, comparison_row, median_seconds
from uie_lightning.networks.cost import count_multiply_adds, count_parameters

BASELINE = "pcafa"


def complexity_rows(models: Sequence[str] = ("all",), *, size: int = 256, baseline: str = BASELINE) -> list[Row]:
    """One size×size image on the CPU."""
    image, costs = torch.rand(1, 3, size, size), {}
    for name in dict.fromkeys([baseline, *named_methods(models, trainable=False)]):
        network = untrained_model(training_config(name)).network.eval()
        counts: Row = {"parameters": count_parameters(network), "multiply_adds": count_multiply_adds(network, size)}
        with torch.inference_mode():
            (seconds,) = median_seconds(partial(network, image), repeats=3)
        costs[name] = seconds, counts
    return [
        comparison_row(name, seconds, baseline=baseline, baseline_value=costs[baseline][0], **counts)
        for name, (seconds, counts) in costs.items()
    ]
