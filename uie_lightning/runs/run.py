"""A finished run, for Python and notebooks."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from uie_lightning.errors import UserError
from uie_lightning.metrics.results import read_results

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Run:
    folder: Path

    @property
    def checkpoint(self) -> Path:
        return self.folder / "checkpoints" / "best.ckpt"

    @property
    def results(self) -> dict[str, Any]:
        return read_results(Path(self.folder))[0]

    @property
    def validation_psnr(self) -> float:
        """Of the checkpoint that was tested."""
        if (score := self.results.get("validation_psnr")) is None:
            raise UserError(f"{self.folder}: the run has no validation score")
        return score

    @property
    def scores(self) -> "pd.DataFrame":
        """One row for each test image: every score, the input's, and whether the model has seen the image."""
        import pandas as pd

        rows = {
            image.name: image.output.values
            | {f"input_{name}": value for name, value in (image.input.values if image.input else {}).items()}
            | {"seen": image.seen}
            for image in read_results(Path(self.folder))[1]
        }
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("name")
