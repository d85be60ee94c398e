"""`uie synthesize`."""

from pathlib import Path
from typing import Annotated

import typer


def synthesize(
    scenes: Annotated[Path, typer.Argument(help="SUN RGB-D, NYU's .mat file, or images/ beside depths/.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A new folder for the pairs.")],
    water: Annotated[
        str, typer.Option(help="paper (three types), jerlov (ten), or a YAML file like theirs.")
    ] = "paper",
    size: Annotated[int, typer.Option(min=0, help="Side of the square pictures; 0 keeps each scene's size.")] = 256,
    nearest: Annotated[float, typer.Option(min=0, help="Metres to the nearest point of a scene.")] = 0.5,
    farthest: Annotated[float, typer.Option(min=0, help="Metres to the farthest point.")] = 15.0,
) -> None:
    """Make underwater pairs from scenes with depth maps."""
    from uie_lightning.cli.settings_files import read_settings
    from uie_lightning.data.synthesis.files import write_synthetic_set
    from uie_lightning.data.synthesis.source import SyntheticSource

    water_types = read_settings("water", water)
    source = SyntheticSource(root=scenes, water=water_types, nearest=nearest, farthest=farthest)
    pairs = write_synthetic_set(source, output, size or None)
    print(f"Wrote {pairs} pairs and parameters.csv to {output}.")
    print(f"Scenes left out for a flawed depth map: {source.notes['flawed_depth_maps']}")
