"""Make shipped weights from a run: `python experiments/tonefield/ship.py RUN NAME`, and then `make graphs`."""

import sys
from pathlib import Path

from uie_lightning.weights.graphs import SHIPPED
from uie_lightning.weights.store import load_model, save_weights


def main(run: str, name: str) -> None:
    model = load_model(Path(run, "checkpoints", "best.ckpt"))
    model.method = name
    save_weights(model, SHIPPED / f"{name}.safetensors", compact=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
