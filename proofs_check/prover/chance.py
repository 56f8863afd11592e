"""Reading draws, and means with or without conditions."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from proofs_check.language.model import Draw
from proofs_check.language.printing import text
from proofs_check.language.tree import Expr, walk
from proofs_check.prover.context import Context
from proofs_check.prover.draws import Law, Source
from proofs_check.prover.errors import Stuck
from proofs_check.prover.facts import Condition, Fact, above, at_least, between, equal
from proofs_check.prover.families import Family, family
from proofs_check.prover.functions import absolute, delta, exponential, indicator, logarithm
from proofs_check.prover.means import Span, expectation, integrated, opened_random, single, spans, unsummed
from proofs_check.prover.polynomials import quotient
from proofs_check.prover.rewriting import substitute
from proofs_check.prover.spectral import over
from proofs_check.prover.sums import summed
from proofs_check.prover.tensors import MEMBER
from proofs_check.prover.unfolding import unfolded
from proofs_check.prover.values import ONE, ZERO, Atom, Head, Value, collect, split, term, total

if TYPE_CHECKING:
    from proofs_check.prover.reading import Reader

MAX_FACT_TERMS = 30


def source(read: Reader, name: str) -> Source:
    declared = read.scope.claim.draws[name]
    key, heads = ("draw", read.scope.identity(name, *declared.parameters)), read.ctx.session.heads

    def at(ctx: Context, number: tuple[Value, ...]) -> Law:
        local = tuple(zip(declared.indices, number, strict=True))
        return _law(replace(read, ctx=ctx, local=local, held=()), declared)

    if key not in heads:
        heads[key] = Source(read.ctx, name, declared.law, len(declared.indices), at)
    found: Source = heads[key]
    return found


def _law(read: Reader, declared: Draw) -> Law:
    ctx, parameters = read.ctx, declared.parameters
    exists = f"the law of `{declared.name}` exists"
    if declared.law in ("bernoulli", "index") and not (declared.law == "index" and parameters[0].is_scalar):
        weights = parameters[-1]
        n = (
            read.size(parameters[0])
            if declared.law == "bernoulli"
            else read.sizes(weights)[0] * read.sizes(weights)[1]
        )
        row = ctx.index(n)
        p = read.entry(weights, row.value, row.value)
        exists += ", which needs probabilities from 0 to 1" + " that add up to 1" * (declared.law == "index")
        read.require(at_least(p), exists)
        read.require(
            at_least(ONE, p) if declared.law == "bernoulli" else equal(summed(ctx, [row], p), 1), exists
        )
        return Law(n, chance=lambda inner, place: substitute(inner, p, {row: place}))
    n = read.size(parameters[0])
    if declared.law not in ("subset", "blocks"):
        return Law(n)
    count, chosen = read.size(parameters[-2]), read.integer(parameters[-1])
    needed = f"`0 <= {text(parameters[-1])} <= {text(parameters[-2])}`"
    read.require(between(ZERO, chosen, count), f"{exists}, which needs {needed}")
    width = quotient(n, count)[0]
    if not ctx.is_integer(width):
        raise Stuck(
            f"could not prove that the blocks of `{declared.name}` are equal; write its size as a product"
        )
    return Law(count, chosen, width)


def _number(read: Reader, nodes: tuple[Expr, ...]) -> tuple[Value, ...]:
    number = tuple(map(read.integer, nodes))
    if any(part.random for part in number):
        raise Stuck("no rule reads a draw whose number is random")
    return number


def draw(read: Reader, node: Expr, i: Value, j: Value) -> Value:
    ctx, head, number = read.ctx, source(read, node.name), _number(read, node.args)
    law = head.at(ctx, number)
    if head.law == "index":
        return head(*number)
    if head.law == "permutation":
        return head(*number, i, j)
    if law.width == ONE:
        return delta(ctx, i, j) * head(*number, i)
    return delta(ctx, i, j) * over(ctx, law.size, lambda k: MEMBER(law.width, i, k) * head(*number, k))


def mean(read: Reader, node: Expr, i: Value, j: Value) -> Value:
    ctx, body = read.ctx, node.args[0]
    named = {part.name for part in walk(node) if part.op == "local"}
    if any(value.random for name, value in read.local if name in named):
        raise Stuck(f"no rule reads `{text(node)}` at a random index")
    inner = read
    if ctx.lazy:
        inner = read.inside(ctx.assuming())
        inner.ctx.lazy = False
    known = Known(inner, node.args[1:])
    inner = replace(inner, held=(*inner.held, *known.terms))
    if node.op == "E" and body.op == "E" and not node.args[1:]:
        # The tower rule, for an inner mean that no rule can work out.
        try:
            inner.entry(body, i, j)
        except Stuck:
            Known(inner, body.args[1:])
            body = body.args[0]
    value = indicator(inner.ctx, inner.condition(body)) if node.op == "Pr" else inner.entry(body, i, j)
    if node.args[1:]:
        first = known.mean(value)
        return known.mean(value * value) - first * first if node.op == "Var" else first
    if node.op == "Var":
        first = expectation(inner.ctx, value)
        if ctx.lazy:
            return unsummed(ctx, (value - first) ** 2)
        variance = expectation(ctx, value * value) - first * first
        if len(variance) <= MAX_FACT_TERMS:
            ctx.learn(Fact(at_least(variance), "that a variance is not negative"))
        return variance
    result = unsummed(ctx, value) if ctx.lazy else expectation(ctx, value)
    if node.is_scalar and not ctx.lazy:
        with suppress(Stuck):
            _markov(read, body, result) if node.op == "Pr" else _jensen(read, body, value, result)
    return result


def _jensen(read: Reader, body: Expr, value: Value, result: Value) -> None:
    """The mean of a convex or concave function, against that function of the mean."""
    ctx, function = read.ctx, body.name if body.op == "call" else body.op

    def learn(condition: Condition) -> None:
        ctx.learn(Fact(condition, "Jensen's inequality"))

    if len(value) == 1 and any(a.head.kind in ("abs", "sqrt") for a in value.atoms):
        learn(at_least(expectation(ctx, value * value), result * result))
    if function in ("norm", "fro"):
        averaged = Expr("E", body.args, shape=body.args[0].shape)
        learn(at_least(result, read.scalar(replace(body, args=(averaged,)))))
    if function not in ("abs", "exp", "log", "div") or not (inner := read.scalar(body.args[-1])).random:
        return
    centre = expectation(ctx, inner)
    if function == "abs":
        learn(at_least(result, absolute(ctx, centre)))
    elif function == "exp":
        learn(at_least(result, exponential(ctx, centre)))
    elif function == "log":
        learn(above(centre))
        learn(at_least(logarithm(ctx, centre), result))
    elif (
        not (top := read.scalar(body.args[0])).random and ctx.holds(at_least(top)) and ctx.shows(above(inner))
    ):
        learn(above(centre))
        learn(at_least(result * centre, top))


def _markov(read: Reader, event: Expr, probability: Value) -> None:
    """Markov's inequality, for an event that compares a random size with a fixed threshold."""
    if event.op not in ("<", "<=", ">", ">=") or not event.args[0].is_scalar:
        return
    ctx = read.ctx
    large, small = map(read.scalar, event.args if event.op[0] == ">" else event.args[::-1])
    if large.random and small.random:
        return
    size, threshold, tail = (large, small, probability) if large.random else (small, large, 1 - probability)
    if not ctx.holds(at_least(threshold)):
        return
    if not ctx.shows(at_least(size)):
        return
    if any(a.head.square for a in size.atoms):
        size, threshold = size * size, threshold * threshold
    bound = expectation(ctx, size)
    ctx.learn(Fact(at_least(bound, threshold * tail), "Markov's inequality"))
    if (event.op[1:] == "") == large.random:
        # The event is strict, so it never happens if the mean is zero.
        ctx.learn(Fact(equal(bound).implies(equal(tail)), "Markov's inequality"))


class Known:
    """What a mean is conditioned on."""

    def __init__(self, read: Reader, nodes: tuple[Expr, ...]) -> None:
        self.ctx = ctx = read.ctx
        self.draws: list[Span] = []  # Known outright.
        self.related: list[Span] = []  # All that anything known depends on.
        self.terms: list[tuple[Family, tuple[Value, ...]]] = []
        for node in nodes:
            if node.op == "draws":
                head, ends = source(read, node.name), _number(read, node.args)
                self.draws.append(Span(head, ((ends[0], ends[1]),) if ends else ((None, None),) * head.arity))
                continue
            held = family(read, read.scope.claim.lets[node.name]) if node.op == "let" else None
            if held:
                self.terms.append((held, _number(read, node.args)))
            value = replace(read, held=(*read.held, *self.terms)).table(node).value
            if node.op == "draw":
                self.draws.append(single(source(read, node.name), _number(read, node.args)))
            self.related += [span for span, _ in spans(ctx, value)]
        self.related += self.draws

    def fixes(self, a: Atom) -> bool:
        """Whether the atom is a function of what is known."""
        return all(
            any(known.includes(self.ctx, span) for known in self.draws)
            or (
                isinstance(through.head, Family)
                and (through.head, through.args[: through.head.arity]) in self.terms
            )
            for span, through in spans(self.ctx, a.value)
        )

    def mean(self, value: Value) -> Value:
        ctx = self.ctx
        for _ in range(4):
            late = [a for _, a in spans(ctx, value) if isinstance(a.head, Family) and not self.fixes(a)]
            times = {(a.head, a.args[a.head.clock]) for a in late}  # type: ignore[attr-defined]
            value = self._stepped(value, times)
        parts = []
        for monomial, outside in collect(integrated(ctx, value, self.related), lambda a: a.random).items():
            for indices, random, rest in opened_random(ctx, monomial):
                fixed, others = split(random, self.fixes)
                if not all(
                    span.excludes(ctx, k) for span, _ in spans(ctx, term(others)) for k in self.related
                ):
                    raise Stuck("could not separate what the conditional mean knows from what it averages")
                parts.append(outside * summed(ctx, indices, rest * term(fixed) * unsummed(ctx, term(others))))
        return total(parts)

    def _stepped(self, value: Value, times: set[tuple[Head, Value]]) -> Value:
        return (
            unfolded(self.ctx, value, lambda a, time: (a.head, time) in times, self.terms) if times else value
        )
