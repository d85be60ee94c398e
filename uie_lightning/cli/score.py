"""`uie score`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from uie_lightning.errors import UserError
from uie_lightning.metrics import table

if TYPE_CHECKING:
    from uie_lightning.metrics.extra import ExtraMetric

CSV_COLUMNS = ("name", "psnr", "ssim", "uiqm", "uciqe", "niqe", "brisque")


def score(
    folder: Annotated[Path | None, typer.Argument(help="The images to score, subfolders included.")] = None,
    reference: Annotated[Path | None, typer.Option(help="Their references, paired by stem.")] = None,
    inputs: Annotated[
        Path | None, typer.Option("--input", help="The images before enhancement, to score beside them.")
    ] = None,
    size: Annotated[int | None, typer.Option(min=1, help="Resize to N x N first; the papers use 256.")] = None,
    csv: Annotated[Path | None, typer.Option(dir_okay=False, help="Write the main scores of each image.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", file_okay=False, help="Write a scored folder for `uie report`.")
    ] = None,
    method: Annotated[str | None, typer.Option(help="The row's label in reports.", show_default="FOLDER")] = None,
    dataset: Annotated[
        str | None, typer.Option(help="The test set's label.", show_default="the name of --input or --reference")
    ] = None,
    chart: Annotated[
        Path | None, typer.Option(help="A CSV file of positions on a colour chart or grey board; adds colour errors.")
    ] = None,
    matches: Annotated[
        bool, typer.Option("--matches", help="Count the keypoints that each image shares with the one before it.")
    ] = False,
    extra: Annotated[
        list[str] | None, typer.Option(help="Add lpips, or the metrics that a YAML file names by _target_.")
    ] = None,
    uiqm_variant: Annotated[table.UiqmVariant, typer.Option(help="See docs/metrics.md.")] = table.DEFAULT_UIQM,
    uciqe_variant: Annotated[table.UciqeVariant, typer.Option(help="See docs/metrics.md.")] = table.DEFAULT_UCIQE,
    params: Annotated[
        Path | None, typer.Option(help="NIQE's and BRISQUE's parameters.", show_default="iqa-params in the data folder")
    ] = None,
    download_params: Annotated[
        bool, typer.Option("--download-params", help="Fetch those parameters from their authors' GitHub repositories.")
    ] = False,
) -> None:
    """Score a folder of images, with or without references. Exits with 1 if an image had to be left out."""
    from uie_lightning.metrics.parameter_files import download_parameters

    if download_params:
        download_parameters(params, typer.echo)
    if folder is None:
        if download_params:
            return
        raise UserError("name the folder to score")

    from uie_lightning.media.csv_files import write_csv
    from uie_lightning.media.ownership import owned
    from uie_lightning.results.files import check_scored_folder, summarise, write_results
    from uie_lightning.results.table import print_results, printable

    if output:
        check_scored_folder(output)

    from uie_lightning.metrics.scoring import Scorer
    from uie_lightning.results.folder_scoring import score_folder
    from uie_lightning.speed.hardware import reuse_freed_memory

    wanted = {"chart": chart, "previous view": matches}
    asked = [name for name, metric in table.METRICS.items() if wanted.get(metric.needs)]
    outside = _extra_metrics(extra, has_references=bool(reference)) if extra else []
    scorer = Scorer(
        names=[*table.FULL_REFERENCE, *table.NO_REFERENCE, *asked],
        uiqm_variant=uiqm_variant,
        uciqe_variant=uciqe_variant,
        params_dir=params,
        extra=outside,
    )
    reuse_freed_memory()
    scores = score_folder(folder, scorer, references=reference, inputs=inputs, size=size, chart=chart)
    for line in [f"not used: {line}" for line in scores.unused] + [f"left out: {line}" for line in scores.faults]:
        typer.echo(printable(line), err=True)
    if not scores.images:
        raise UserError(f"{folder}: no image could be scored")

    method = method or folder.resolve().name
    protocol = {"image_size": scores.image_size, **scorer.protocol}
    print_results({"method": method, **summarise(scores.images, protocol=protocol, metrics=scorer.metrics)})
    if csv:
        columns = [*CSV_COLUMNS, *asked, *(each.metric.name for each in outside)]
        write_csv(csv, columns, ({"name": image.name, **image.output.values} for image in scores.images))
    if output:
        roles = {"input": inputs, "output": folder, "reference": reference}
        details = {
            "pictures": {role: str(path.resolve()) for role, path in roles.items() if path},
            "subset": bool(scores.faults),
            "left_out": scores.faults,
        }
        dataset = dataset or (inputs or reference or folder).resolve().name
        with owned(output):
            check_scored_folder(output)
            write_results(
                output,
                scores.images,
                method=method,
                dataset=dataset,
                protocol=protocol,
                details=details,
                metrics=scorer.metrics,
            )
        typer.echo(f"Results: {output}")
        if not (reference or inputs):
            typer.echo("For a report to rank these beside other methods, name the raw images with --input.", err=True)
    if scores.faults:
        raise UserError(f"{len(scores.faults)} of the {len(scores.faults) + len(scores.images)} images were left out")


def _extra_metrics(choices: list[str], *, has_references: bool) -> list["ExtraMetric"]:
    from uie_lightning.cli.settings_files import read_settings
    from uie_lightning.runs.scorer import extra_metrics

    metrics: dict[str, ExtraMetric] = {}
    for choice in choices:
        for each in extra_metrics(read_settings("scores/extra", choice)):
            if metrics.setdefault(each.metric.name, each) is not each:
                raise UserError(f"{choice}: an earlier --extra has a metric named {each.metric.name} too")
            if each.metric.needs == "reference" and not has_references:
                raise UserError(f"{each.metric.name} needs references: name their folder with --reference")
    return list(metrics.values())
