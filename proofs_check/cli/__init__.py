"""The command `proofs-check`. Each command imports its heavy libraries only when it runs."""

import sys

import typer

from moments.errors import Refusal
from proofs_check.cli.bounds import bounds
from proofs_check.cli.derive import derive
from proofs_check.cli.diff import diff
from proofs_check.cli.enumerate import enumerate_sets
from proofs_check.cli.init import init
from proofs_check.cli.report import report
from proofs_check.cli.simulate import simulate
from proofs_check.cli.verify import verify
from proofs_check.errors import Contradiction

app = typer.Typer(
    help="Check expectations and bounds for randomised iterations exactly.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(report)
app.command()(verify)
app.command()(derive)
app.command()(diff)
app.command()(init)
app.command("enumerate")(enumerate_sets)
app.command()(bounds)
app.add_typer(simulate, name="simulate")


def main() -> None:
    try:
        app(prog_name="proofs-check")
    except Refusal as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except Contradiction as error:
        print(f"internal contradiction: {error}", file=sys.stderr)
        sys.exit(3)
