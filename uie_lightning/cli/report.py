"""`uie report`."""

from pathlib import Path
from typing import Annotated

import typer

from uie_lightning.cli.choices import Datasets, Folders, Methods, Scores
from uie_lightning.report.defaults import GALLERY_IMAGES, TITLE


def report(
    folders: Folders,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The page, with the tables beside it; or FILE.tex for one table.")
    ] = Path("report.html"),
    method: Methods = None,
    dataset: Datasets = None,
    score: Scores = None,
    baseline: Annotated[
        str | None,
        typer.Option(
            help="The method that differences are taken from, or 'input'.",
            show_default="an ablation's full model, else the best method",
        ),
    ] = None,
    published: Annotated[
        list[str] | None,
        typer.Option(
            help="Show a paper's figures too: pcafa_comparison, pcafa_complexity, pcafa_ablation, dual_attention "
            "or all. May be repeated."
        ),
    ] = None,
    gallery: Annotated[int, typer.Option(min=0, help="Images per test set whose pictures go into the page.")] = (
        GALLERY_IMAGES
    ),
    title: Annotated[str, typer.Option(help="The page's heading, or the start of the table's caption.")] = TITLE,
) -> None:
    """Compare runs in one self-contained HTML page, with Markdown, CSV and LaTeX tables."""
    from uie_lightning.report.writing import write_report

    problems = write_report(
        folders,
        output,
        baseline=baseline,
        published=published or (),
        gallery_images=gallery,
        title=title,
        methods=method or (),
        datasets=dataset or (),
        scores=score or (),
    )
    for problem in problems:
        typer.echo(f"warning: {problem}", err=True)
    if output.suffix.lower() == ".tex":
        typer.echo(f"Wrote {output}; it needs the packages booktabs and graphicx.")
    else:
        typer.echo(f"Wrote {output} ({output.stat().st_size / 1e6:.1f} MB), with .md, .csv and .tex tables beside it.")
