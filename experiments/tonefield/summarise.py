"""Pool the test images of ToneField runs: `python experiments/tonefield/summarise.py INPUTS REFERENCES RUN...`.

Prints each image's scores as CSV, with the PSNR of its reference fed back in, and then their means to stderr.
"""

import sys
from pathlib import Path

import pandas as pd
import torch

from uie_lightning.data.image_files import read_rgb
from uie_lightning.media.folders import pair_by_stem
from uie_lightning.metrics.scoring import Scorer
from uie_lightning.weights.store import load_model


@torch.no_grad()
def main(inputs: Path, references: Path, *runs: Path) -> None:
    pairs, scorer, rows = pair_by_stem(inputs, references), Scorer(names=["psnr", "ssim"]), {}
    for run in runs:
        model = load_model(run / "checkpoints" / "best.ckpt")
        for name in model.split["test"]:
            raw, reference = (read_rgb(path, model.image_size)[None] / 255 for path in pairs[name])
            pictures = torch.cat([model.network(raw), raw, model.network(reference)])
            output, untouched, fed_back = (scores.values for scores in scorer(pictures, reference.expand_as(pictures)))
            before = {f"input_{metric}": value for metric, value in untouched.items()}
            rows[name] = output | before | {"fed_back_psnr": fed_back["psnr"]}
    table = pd.DataFrame.from_dict(rows, orient="index").sort_index()
    table.to_csv(sys.stdout, index_label="name", float_format="%.4f")
    print(table.agg(["count", "mean", "sem", "median", "min"]).round(4), file=sys.stderr)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
