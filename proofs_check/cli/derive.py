"""`proofs-check derive`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def derive(
    expression: Annotated[str, Argument(metavar="EXPR", help='In the claims language, as in "E[P*X*P]".')],
    given: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Take the declarations from this file. Default: P ~ subset(n, m); capitals are n x n.",
        ),
    ] = None,
    latex: Annotated[bool, Option("--latex", help="Print LaTeX instead of the claims language.")] = False,
) -> None:
    """Print the closed form of an expectation, for all n."""
    from proofs_check.derive import derive as derived

    found = derived(expression, given)
    print(found.latex if latex else found.text, flush=True)
    stated = [*found.declarations, *(f"assume {condition}" for condition in found.conditions)]
    if stated:
        heading = "It holds under:" if given is None else f"It holds under the declarations of {given}, and:"
        print(heading, *stated, sep="\n  ", file=sys.stderr)
