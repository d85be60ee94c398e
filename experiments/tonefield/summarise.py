"""Pool the test images of ToneField runs: `python experiments/tonefield/summarise.py INPUTS REFERENCES RUN...`.

Prints each image's scores as CSV, with the PSNR of its reference fed back in, and then their means to stderr.
"""

import sys
from pathlib import Path

import pandas as pd
import torch

from uie_lightning.imaging.folders import pair_by_stem
from uie_lightning.imaging.image_files import read_rgb
from uie_lightning.metrics.results import read_results
from uie_lightning.metrics.scoring import Scorer
from uie_lightning.weights.store import load_model


@torch.no_grad()
def main(inputs: Path, references: Path, *runs: Path) -> None:
    pairs, scorer, rows = pair_by_stem(inputs, references), Scorer(names=["psnr"]), {}
    for run in runs:
        model = load_model(run / "checkpoints" / "best.ckpt")
        for image in read_results(run)[1]:
            reference = read_rgb(pairs[image.name][1], model.image_size)[None] / 255
            rows[image.name] = {
                **{name: image.output.values[name] for name in ("psnr", "ssim")},
                **{f"input_{name}": image.input.values[name] for name in ("psnr", "ssim")},
                "fed_back_psnr": scorer(model.network(reference), reference)[0].values["psnr"],
            }
    table = pd.DataFrame.from_dict(rows, orient="index").sort_index()
    table.to_csv(sys.stdout, index_label="name", float_format="%.4f")
    print(table.agg(["count", "mean", "sem", "median", "min"]).round(4), file=sys.stderr)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
