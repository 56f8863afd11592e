"""`proofs-check init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer


def init(folder: Annotated[Path, typer.Argument(help="Made if it is missing.")] = Path("paper")) -> None:
    """Copy the bundled paper's claims into a folder, to edit."""
    from proofs_check.changes.starting import copy_paper

    for path in copy_paper(folder):
        typer.echo(f"wrote {path}")
    name = shlex.quote(f"./{folder}" if str(folder).startswith("-") else str(folder))
    typer.echo(f"Edit them while this runs:   proofs-check verify --watch {name}/*.claims")
    typer.echo(f"Once they are in git:        proofs-check diff {name} --since HEAD")
