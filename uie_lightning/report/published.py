"""The figures that the papers print."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

import yaml

from uie_lightning.errors import UserError


@dataclass(frozen=True)
class PublishedTable:
    source: str
    # Method, then (dataset, score or cost), then the figure as printed. Costs have "" as their dataset.
    rows: dict[str, dict[tuple[str, str], str]]


def load_published(names: Sequence[str]) -> list[PublishedTable]:
    studies = yaml.safe_load((files(__package__) / "published.yaml").read_bytes())
    for name in names:
        if name not in (*studies, "all"):
            raise UserError(f"No published figures are called {name!r}; choose from {', '.join(studies)} or all")
    return [
        PublishedTable(
            table["source"],
            {
                method: dict(zip(map(tuple, table["columns"]), figures, strict=True))
                for method, figures in table["rows"].items()
            },
        )
        for name, tables in studies.items()
        if name in names or "all" in names
        for table in tables
    ]
