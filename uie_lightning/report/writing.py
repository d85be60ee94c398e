"""From folders to the four files of a report."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from uie_lightning.errors import UserError
from uie_lightning.media.atomic import atomic_path
from uie_lightning.media.csv_files import write_csv
from uie_lightning.report import latex, markdown, records
from uie_lightning.report.benchmarks import Benchmark, arrange, shorten_labels
from uie_lightning.report.cautions import cautions_about
from uie_lightning.report.defaults import GALLERY_IMAGES, TITLE
from uie_lightning.report.differences import choose_baseline, find_method
from uie_lightning.report.gallery import Gallery
from uie_lightning.report.page import to_html
from uie_lightning.report.published import load_published
from uie_lightning.report.run_folders import find_runs
from uie_lightning.report.tables import build_tables
from uie_lightning.results.table import printable

_SIGNATURE_WITHIN_BYTES = 200


def write_report(
    folders: Sequence[Path],
    output: Path,
    *,
    baseline: str | None = None,
    published: Sequence[str] = (),
    gallery_images: int = GALLERY_IMAGES,
    title: str = TITLE,
) -> list[str]:
    """Write the page to `output`, and .md, .csv and .tex files beside it. Returns a line for each thing left out."""
    _check_destination(output)
    figures = load_published(published)
    runs, problems = find_runs(folders)
    runs, shared_overrides = shorten_labels(runs)
    arranged = arrange(runs)
    benchmarks = [benchmark for benchmark in arranged if benchmark.metrics]
    problems += [f"Left out {b.title}: none of its scores is defined" for b in arranged if not b.metrics]
    if not benchmarks:
        raise UserError(
            f"No score is defined in {', '.join(run.label for run in runs)}; see the notes in per_image.csv"
        )
    if baseline is not None:
        _check_baseline(benchmarks, baseline)

    baselines = {benchmark: choose_baseline(benchmark, baseline) for benchmark in benchmarks}
    tables = build_tables(baselines, figures)
    listed = list(chain(*tables.values()))
    if figures and not any(block.source for table in listed for block in table.blocks):
        problems.append("The published figures are for other datasets than these runs, so no table shows them")
    gallery = Gallery(benchmarks=benchmarks, image_count=gallery_images)
    problems += gallery.problems
    cautions = [*cautions_about(benchmarks), *(f"{problem}." for problem in problems)]
    if shared_overrides:
        cautions.insert(0, printable(f"Every trained method ran with {' '.join(shared_overrides)}."))

    title = printable(title)
    texts = {
        output: to_html(title, benchmarks, tables, gallery, cautions),
        output.with_suffix(".md"): markdown.to_markdown(title, listed, cautions),
        output.with_suffix(".tex"): latex.to_latex(listed, cautions),
    }
    for path, text in texts.items():
        with atomic_path(path) as partial:
            partial.write_text(text, encoding="utf-8")
    write_csv(output.with_suffix(".csv"), records.COLUMNS, records.records(baselines, figures))
    return problems


def _check_destination(output: Path) -> None:
    """An earlier report may be replaced. A paper.tex or README.md that happens to share its stem may not."""
    if output.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"{output} must end in .html; the .md, .csv and .tex files are written beside it")
    signatures = {
        output.suffix: markdown.SIGNATURE,
        ".md": markdown.SIGNATURE,
        ".tex": latex.SIGNATURE,
        ".csv": records.SIGNATURE,
    }
    for suffix, signature in signatures.items():
        path = output.with_suffix(suffix)
        if not path.exists() or not path.stat().st_size:
            continue
        with path.open("rb") as file:
            if signature.encode() not in file.read(_SIGNATURE_WITHIN_BYTES):
                raise UserError(f"{path} exists and is not from `uie report`; move it or choose another name with -o")


def _check_baseline(benchmarks: Sequence[Benchmark], baseline: str) -> None:
    if not any(find_method(benchmark, baseline) for benchmark in benchmarks):
        labels = sorted({method.label if method.runs else "input" for b in benchmarks for method in b.rows})
        raise UserError(f"No method is called {baseline!r}; choose from {', '.join(map(repr, labels))}")
