"""`uie audit`."""

from pathlib import Path
from typing import Annotated

import typer

from uie_lightning.data.scene_settings import SAME_SCENE


def audit(
    folders: Annotated[list[Path], typer.Argument(help="Folders of images. Each subfolder is a set of its own.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", file_okay=False, help="Where the contact sheets and lists go.")
    ] = Path("outputs/audit"),
    split: Annotated[
        Path | None,
        typer.Option(help="Divide the first folder by a run folder, its split.json, or a text file of test names."),
    ] = None,
    threshold: Annotated[
        float, typer.Option(min=0.5, max=1, help="The similarity from which two images show one scene.")
    ] = SAME_SCENE,
) -> None:
    """Find duplicates and frames of one scene, within and between datasets and across a split."""
    from uie_lightning.audit.files import check_destination, print_overlaps, write_audit
    from uie_lightning.audit.overlaps import audit_sets, collect_sets
    from uie_lightning.media.ownership import owned
    from uie_lightning.results.table import counted

    sets = collect_sets(folders, split)
    check_destination(output, folders)
    findings = audit_sets(sets, threshold=threshold)
    with owned(output):
        sheets = write_audit(findings, output)
    print_overlaps(findings)
    typer.echo(f"{counted(len(findings.groups), 'group')} on {counted(len(sheets), 'contact sheet')}: {output}")
