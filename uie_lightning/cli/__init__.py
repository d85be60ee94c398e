"""The `uie` command. Each subcommand has a module, which imports the layers below only when it runs."""

import sys

import typer

from uie_lightning.cli.audit import audit
from uie_lightning.cli.bench import bench
from uie_lightning.cli.enhance import enhance
from uie_lightning.cli.export import export
from uie_lightning.cli.report import report
from uie_lightning.cli.score import score
from uie_lightning.cli.synthesize import synthesize
from uie_lightning.errors import UserError

app = typer.Typer(
    help="Correct underwater photos and video, and score and compare methods.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (enhance, export, score, report, audit, synthesize):
    app.command()(command)
app.add_typer(bench, name="bench")


def main() -> None:
    try:
        app()
    except (UserError, OSError) as error:
        sys.exit(f"error: {error}")
    except MemoryError:
        sys.exit("error: out of memory; close other programs or work on smaller images")
