"""`uie figure`."""

from pathlib import Path
from typing import Annotated

import typer

from uie_lightning.cli.choices import Datasets, Folders, Methods, Scores
from uie_lightning.report.defaults import FIGURE_DPI, FIGURE_INCHES, FIGURE_ROWS, FIGURE_ZOOM, FigureKind


def figure(
    folders: Folders,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .pdf or .png file.")] = Path("figure.pdf"),
    kind: Annotated[
        FigureKind, typer.Option(help="Images by methods, learning curves, or quality against cost.")
    ] = "grid",
    method: Methods = None,
    dataset: Datasets = None,
    score: Scores = None,
    row: Annotated[
        list[str] | None,
        typer.Option(
            metavar="IMAGE[@X,Y]",
            help="An image's name, best, median, worst or a percentile such as 25%. X and Y, from 0 to 1, "
            "centre its inset. Repeat it for each row.",
            show_default=", ".join(FIGURE_ROWS),
        ),
    ] = None,
    by: Annotated[
        str | None, typer.Option(help="The method whose first score ranks the images.", show_default="the mean of all")
    ] = None,
    zoom: Annotated[float, typer.Option(min=1, max=32, help="How much insets enlarge; 1 draws none.")] = FIGURE_ZOOM,
    width: Annotated[float, typer.Option(min=2, max=50, help="The printed width in inches.")] = FIGURE_INCHES,
    dpi: Annotated[int, typer.Option(min=50, max=2400, help="Of a PNG, and at most of a PDF's pictures.")] = FIGURE_DPI,
    note: Annotated[bool, typer.Option(help="Explain the figure in small print below it.")] = True,
) -> None:
    """Draw a figure for a paper: methods side by side on the same images, learning curves, or quality against cost."""
    from uie_lightning.report.figures import write_figure

    written = write_figure(
        folders,
        output,
        kind=kind,
        methods=method or (),
        datasets=dataset or (),
        scores=score or (),
        rows=row or (),
        by=by,
        zoom=zoom,
        width=width,
        dpi=dpi,
        note=note,
    )
    for warning in written.warnings:
        typer.echo(f"warning: {warning}", err=True)
    typer.echo(f"Wrote {output}. {written.note}")
