"""Statements that an induction may need beside its own. Each is only a guess, until it is proved."""

from collections.abc import Iterator

from proofs_check.language.model import Claim
from proofs_check.language.tree import ONE, Expr, Shape, number, scalar


def conserved_sums(claim: Claim, time: str) -> Iterator[Expr]:
    """That each iterate keeps the sum of its entries, if the claim speaks of such sums at all."""
    nodes = list(claim.nodes(*claim.hypotheses, *(step.relation for step in claim.steps)))
    if not any((node.op, node.name) == ("call", "ones") for node in nodes):
        return
    now = scalar("given", name=time)
    for term in dict.fromkeys(node for node in nodes if node.op == "let" and node.args == (now,)):
        let, (rows, columns) = claim.lets[term.name], term.dimensions
        starts = [case.slots[0].offset for case in let.cases if not case.slots[0].name]
        if let.recursive and starts and min(starts) >= 0 and rows != ONE == columns:
            ones = Expr(
                "transpose", (Expr("call", (rows,), "ones", shape=term.shape),), shape=Shape(ONE, rows)
            )
            first = Expr("let", (number(min(starts)),), term.name, shape=term.shape)
            yield Expr("=", (scalar("mul", ones, term), scalar("mul", ones, first)))
