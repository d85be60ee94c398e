"""The subcommands of `uie`."""

import typer

from uie_lightning.cli.audit import audit
from uie_lightning.cli.bench import bench
from uie_lightning.cli.enhance import enhance
from uie_lightning.cli.export import export
from uie_lightning.cli.figure import figure
from uie_lightning.cli.preview import preview
from uie_lightning.cli.report import report
from uie_lightning.cli.score import score
from uie_lightning.cli.synthesize import synthesize
from uie_lightning.cli.trust import trust

app = typer.Typer(
    help="Correct underwater photos and video, and score and compare methods.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (enhance, preview, export, score, report, figure, audit, synthesize, trust):
    app.command()(command)
app.add_typer(bench, name="bench")
