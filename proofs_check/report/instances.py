"""A counterexample in LaTeX. What is too large to read is left to its `example` line."""

import re
from typing import Any

from proofs_check.errors import BadInput
from proofs_check.language.model import Claim
from proofs_check.language.parser import parse_expression
from proofs_check.language.tree import Expr
from proofs_check.language.typeset import latex, name_latex
from proofs_check.results import Witness

_MOST_ROWS = 8
_MOST_DIGITS = 48  # In one row.
_NUMBER = re.compile(r"(-?)([\d.]+)(?:/(\d+)|e\+?(-?\d+))?")


def _number(written: Any, stacked: bool) -> str | None:
    if not (isinstance(written, str) and (match := _NUMBER.fullmatch(written))):
        return None
    sign, digits, below, exponent = match.groups()
    if exponent:
        return rf"{sign}{digits} \cdot 10^{{{exponent}}}"
    if below:
        return rf"{sign}\frac{{{digits}}}{{{below}}}" if stacked else f"{sign}{digits}/{below}"
    return sign + digits


def value_latex(value: Any) -> str | None:
    r"""A number, a vector or a list of rows, each entry a string.

    >>> print(value_latex("-1/2"), value_latex(["3/5", "4/5"]), value_latex(["1"] * 99))
    -\frac{1}{2} (3/5, 4/5)^{\top} None
    """
    if isinstance(value, str):
        return _number(value, True) if len(value) <= _MOST_DIGITS else None
    matrix = isinstance(value[0], list)
    rows = value if matrix else [value]
    if len(rows) > _MOST_ROWS or any(
        sum(len(entry) + 2 for entry in row) > _MOST_DIGITS + 16 for row in rows
    ):
        return None
    cells = [[_number(entry, False) or "" for entry in row] for row in rows]
    if not all(map(all, cells)):
        return None
    if len(cells) == len(cells[0]) == 1:
        return f"({cells[0][0]})"
    if matrix:
        return r"\begin{pmatrix} " + r" \\ ".join(map(" & ".join, cells)) + r" \end{pmatrix}"
    return rf"({', '.join(cells[0])})^{{\top}}"


def side_latex(side: str) -> str | None:
    r"""One side's value, as a witness writes it, after its sign of equality.

    >>> print(side_latex("about 1.5e-7"), side_latex("a 20 x 20 matrix"))
    \approx 1.5 \cdot 10^{-7} None
    """
    written = side.removeprefix("about ")
    rows = [row.split(", ") for row in written.strip("[]'").split("; ")]
    value = rows if len(rows) > 1 or written.endswith("'") else rows[0] if "[" in written else written
    printed = value_latex(value)
    return printed and ("= " if written == side else r"\approx ") + printed


def instance_latex(claim: Claim, relation: Expr, witness: Witness) -> list[str]:
    """The values that the relation depends on; none, if one of them is too large."""
    reached, found = claim.reach(relation), dict[str, str | None]()
    for given in (given for given in claim.givens if given.name in reached):
        found[name_latex(given.name)] = value_latex(witness.instance[given.name])
        for name in reached.intersection(given.eigenpairs[:1]):
            values = witness.instance[name]
            # An irrational eigenvalue is an enclosure; the matrix itself then says more.
            if all(isinstance(value, str) for value in values) and (printed := value_latex(values)):
                found[name_latex(name)] = printed.removesuffix(r"^{\top}")
        for name in reached.intersection(given.eigenpairs[1:]):
            for place, vector in enumerate(witness.instance[name][:_MOST_ROWS], 1):
                if all(isinstance(entry, str) for entry in vector) and (printed := value_latex(vector)):
                    found[name_latex(name, str(place))] = printed
    return [f"{name} = {printed}" for name, printed in found.items()] if all(found.values()) else []


def expression_latex(written: str) -> str | None:
    """An expression in the claims language, unless it is past the parser's limits or too long to read."""
    try:
        return latex(parse_expression(written)) if len(written) <= 2000 else None
    except BadInput:
        return None
