"""From folders to the four files of a report, or to one table for a paper."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from uie_lightning.errors import UserError
from uie_lightning.media.atomic import atomic_path
from uie_lightning.media.csv_files import write_csv
from uie_lightning.report import latex, markdown, records
from uie_lightning.report.cautions import cautions_about
from uie_lightning.report.defaults import GALLERY_IMAGES, TITLE
from uie_lightning.report.destination import check_replaceable
from uie_lightning.report.differences import choose_baseline, require_method
from uie_lightning.report.gallery import Gallery
from uie_lightning.report.page import to_html
from uie_lightning.report.published import load_published
from uie_lightning.report.selection import load_study
from uie_lightning.report.tables import build_tables, single_table
from uie_lightning.results.table import printable


def write_report(
    folders: Sequence[Path],
    output: Path,
    *,
    baseline: str | None = None,
    published: Sequence[str] = (),
    gallery_images: int = GALLERY_IMAGES,
    title: str = TITLE,
    methods: Sequence[str] = (),
    datasets: Sequence[str] = (),
    scores: Sequence[str] = (),
) -> list[str]:
    """Write the page to `output`, and .md, .csv and .tex files beside it. Returns a line for each thing left out.

    An `output` that ends in .tex gets the table of scores alone, and then the cautions are returned too.
    """
    only_table = output.suffix.lower() == ".tex"
    _check_destination(output, only_table)
    figures = load_published(published)
    study = load_study(folders, methods=methods, datasets=datasets, scores=scores)
    benchmarks, problems, title = study.benchmarks, study.problems, printable(title)
    if baseline is not None:
        require_method(benchmarks, baseline)

    baselines = {benchmark: choose_baseline(benchmark, baseline) for benchmark in benchmarks}
    chosen = single_table(title if only_table else "Scores", benchmarks, study.costs, figures)
    tables = {"scores": [chosen]} if only_table else build_tables(baselines, figures, chosen=chosen if scores else None)
    listed = list(chain(*tables.values()))
    if figures and not any(block.source for table in listed for block in table.blocks):
        problems.append("The published figures are for other datasets than these runs, so no table shows them")
    if only_table:
        problems += cautions_about(study)
        _write(output, latex.to_latex(listed, problems, label=output.stem))
        return problems

    gallery = Gallery(benchmarks=benchmarks, image_count=gallery_images)
    problems += gallery.problems
    cautions = [*cautions_about(study), *(f"{problem}." for problem in problems)]
    _write(output, to_html(title, benchmarks, tables, gallery, cautions))
    _write(output.with_suffix(".md"), markdown.to_markdown(title, listed, cautions))
    _write(output.with_suffix(".tex"), latex.to_latex(listed, cautions))
    write_csv(output.with_suffix(".csv"), records.COLUMNS, records.records(baselines, figures))
    return problems


def _write(path: Path, text: str) -> None:
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8")


def _check_destination(output: Path, only_table: bool) -> None:
    if only_table:
        signatures = {output.suffix: latex.SIGNATURE}
    elif output.suffix.lower() in (".html", ".htm"):
        signatures = {output.suffix: markdown.SIGNATURE, ".md": markdown.SIGNATURE}
        signatures |= {".tex": latex.SIGNATURE, ".csv": records.SIGNATURE}
    else:
        raise UserError(
            f"{output} must end in .html, for the page with its tables beside it, or in .tex, for one table"
        )
    for suffix, signature in signatures.items():
        check_replaceable(output.with_suffix(suffix), signature.encode(), command="uie report")
