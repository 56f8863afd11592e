"""The weight of one outcome of an index draw. A term need have no value where that weight is zero."""

from __future__ import annotations

from proofs_check.prover.context import Context
from proofs_check.prover.draws import Law
from proofs_check.prover.errors import Stuck
from proofs_check.prover.facts import above
from proofs_check.prover.polynomials import factored, inverse, reduced
from proofs_check.prover.rewriting import opened
from proofs_check.prover.sums import flattened
from proofs_check.prover.tensors import Tensor, type_of
from proofs_check.prover.values import SUM, Atom, Value, term

# Functions that have a value wherever their arguments do.
_TOTAL = ("index", "sum", "delta", "step", "abs", "max", "exp", "floor", "member")


def weighted(ctx: Context, law: Law, outcome: Atom, body: Value) -> Value:
    """A value that is probability times body on the support, and zero off it."""
    if law.chance is None:
        return body * inverse(law.size)
    chance = law.chance(ctx, outcome.value)
    if is_total(ctx, body, outcome) or _is_positive(ctx, law):
        return body * chance
    result = reduced(body * chance)
    causes = [factor for factor, e in factored(chance)[1] if e > 0 and not ctx.holds(above(factor * factor))]
    if is_total(ctx, result, outcome) and all(
        _vanishes_with(ctx, term(monomial), cause) for monomial, _ in result for cause in causes
    ):
        return result
    raise Stuck("a term may have no value at an outcome of probability zero")


def _is_positive(ctx: Context, law: Law) -> bool:
    def work() -> tuple[bool]:
        return (law.chance is None or ctx.shows(above(law.chance(ctx, ctx.index(law.size).value))),)

    return ctx.remember(("positive", law), work)[0]


def is_total(ctx: Context, value: Value, outcome: Atom) -> bool:
    for monomial, _ in value:
        for a, e in monomial:
            if outcome not in a.free:
                continue
            args = (opened(ctx, a)[1],) if a.bound else a.args
            if e < 0 or not all(is_total(ctx, arg, outcome) for arg in args):
                return False
            if isinstance(a.head, Tensor):
                if not all(ctx.within(arg, size) for arg, size in zip(args, a.head.sizes, strict=True)):
                    return False
            elif a.head.kind == "family":
                if any(outcome in arg.free for arg in args[: getattr(a.head, "arity", 0)]):
                    return False
            elif a.head.kind not in _TOTAL:
                return False
    return True


def _vanishes_with(ctx: Context, product: Value, cause: Value) -> bool:
    """Whether a product is zero when the cause is: it is a factor, or the length of a row that is."""
    small = cause.lone
    if small is None:
        return False
    ((monomial, _),) = product
    if dict(monomial).get(small, 0) > 0:
        return True
    body = flattened(ctx, monomial)[1]
    entries = [a for m, _ in body for a, e in m if e > 0 and len(body) == 1]
    if type_of(small.head) in ("psd", "projector") and small.args[0] == small.args[1]:
        return any(a.head is small.head and small.args[0] in a.args for a in entries)
    if small.head is not SUM or len(small.bound) > 1:
        return False
    ((square, _),), bound = small.args[0], small.bound[0]
    row, power = square[0]
    if len(square) > 1 or power != 2 or not isinstance(row.head, Tensor) or len(row.args) != 2:
        return False
    for place in (0, 1):
        fixed = row.args[1 - place]
        if (
            row.args[place].lone is bound
            and bound not in fixed.free
            and bound.args[1] == row.head.sizes[place]
        ):
            return any(
                a.head is row.head and (a.args[1 - place] == fixed or (a.head.symmetric and fixed in a.args))
                for a in entries
            )
    return False
