"""Conditions of the language as facts to use, and as goals to prove."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from proofs_check.language.model import Claim, Given
from proofs_check.language.printing import text
from proofs_check.language.tree import RELATIONS, Expr, conjuncts, names, walk
from proofs_check.prover.context import Context
from proofs_check.prover.errors import Stuck
from proofs_check.prover.facts import Condition, Fact, at_least, equal
from proofs_check.prover.matching import admits
from proofs_check.prover.reading import Reader
from proofs_check.prover.rewriting import substitute
from proofs_check.prover.scope import Scope
from proofs_check.prover.spectral import definite, entries, over, paired
from proofs_check.prover.sums import summed
from proofs_check.prover.tensors import Tensor
from proofs_check.prover.values import ONE, Atom, Value


def goal(read: Reader, node: Expr) -> Condition:
    """A scalar condition that implies this one, by holding for some arbitrary vectors."""
    if node.op not in RELATIONS or node.op == "!=" or node.args[0].is_scalar:
        return read.condition(node)
    ctx, (rows, columns) = read.ctx, read.sizes(node.args[0])
    if node.op == "=":
        return equal(
            paired(
                ctx,
                rows,
                columns,
                lambda i, j: read.entry(node.args[0], i, j) - read.entry(node.args[1], i, j),
            )
        )
    return definite(ctx, rows, entries(ctx, read.difference(node)), strict=node.op in ("<", ">"))


def _each(read: Reader, node: Expr) -> tuple[Reader, Atom, tuple[Condition, ...]]:
    """Inside a `for`: the reader, the index and the condition on it."""
    index = read.ctx.index(read.integer(node.args[2]), read.integer(node.args[1]))
    inner = read.binding(node.name, index.value)
    guards = tuple(map(inner.condition, node.args[3:]))
    if any(index not in guard.free for guard in guards):
        raise Stuck(f"no rule reads `{text(node)}`")
    return (inner.inside(read.ctx.assuming(*guards)) if guards else inner), index, guards


def facts(read: Reader, node: Expr, source: str) -> Iterator[Fact]:
    ctx = read.ctx
    if node.op == "all":
        inner, index, guards = _each(read, node)
        for part in conjuncts(node.args[:1]):
            for fact in facts(inner, part, source):
                yield replace(fact, variables=(index, *fact.variables), guards=(*guards, *fact.guards))
    elif node.op not in RELATIONS or node.op == "!=" or node.args[0].is_scalar:
        yield Fact(read.condition(node), source)
    else:
        i, j = map(ctx.index, read.sizes(node.args[0]))
        row, column = (ONE if index.args[1] == ONE else index.value for index in (i, j))
        entry = entries(ctx, read.difference(node))(row, column)
        if node.op == "=":
            yield Fact(equal(entry), source, tuple(index for index in (i, j) if index in entry.free))
        else:
            yield Fact(Condition(">" if node.op in ("<", ">") else ">=", entry), source, order=(i, j))


def _has_value(read: Reader, node: Expr) -> None:
    """For a condition whose later operands have a value only when they are reached."""
    if node.op in ("and", "or"):
        for part in node.args[:-1]:
            reached = read.condition(part)
            read = read.inside(read.ctx.assuming(reached if node.op == "and" else ~reached))
        _has_value(read, node.args[-1])
    else:
        _has_value(read, node.args[0]) if node.op == "not" else read.condition(node)


def establish(read: Reader, node: Expr) -> None:
    """Prove a cited claim's hypothesis."""
    for part in conjuncts([node]):
        if part.op == "all":
            establish(_each(read, part)[0], part.args[0])
        else:
            read.require(goal(read, part), f"`{text(part)}`")


def symbol(read: Reader, given: Given) -> Value | Tensor:
    """An arbitrary value of the given's type."""
    ctx = read.ctx
    if not given.sizes:
        return ctx.session.scalar(given.name, given.type == "integer")
    sizes = [read.integer(size) for size in given.sizes]
    square = given.type not in ("vector", "unit", "matrix", "diagonal")
    tensor = Tensor(ctx, given.name, given.type, *sizes * (1 + square))
    if given.eigenpairs:
        tensor.eigenvalues.name, tensor.eigenvectors.name = given.eigenpairs
    return tensor


def _is_polynomial(claim: Claim, node: Expr) -> bool:
    """In the scalar givens, so that it always has a value."""
    return all(
        part.op in ("number", "add", "sub", "mul", "neg")
        or (part.op == "given" and not claim.owners[part.name].sizes)
        for part in walk(node)
    )


def definitions(claim: Claim) -> dict[str, Expr]:
    """The scalar givens that a hypothesis equates with a polynomial in the others."""
    found: dict[str, Expr] = {}
    for node in conjuncts(claim.hypotheses):
        # A later equation must not help to give an earlier hypothesis its value.
        if node.op not in RELATIONS or not all(_is_polynomial(claim, side) for side in node.args):
            break
        for given, value in (node.args, node.args[::-1]) if node.op == "=" else ():
            new = given.op == "given" and given.name not in {*found, *names(value, *found.values())}
            if new and names(value).isdisjoint(found):
                whole = all(part.value.denominator == 1 for part in walk(value))
                whole &= all(claim.owners[name].type == "integer" for name in names(value))
                if whole or claim.owners[given.name].type == "real":
                    found[given.name] = value
    return found


def own_scope(ctx: Context, claim: Claim, fixed: dict[str, Value]) -> Scope:
    """Symbols for the givens, apart from those that are fixed or that the hypotheses define."""
    read = Reader(ctx, Scope(claim, dict(fixed)))
    bindings = read.scope.bindings
    defined = {name: value for name, value in definitions(claim).items() if name not in fixed}

    for given in claim.givens:
        if not given.sizes and given.name not in (*defined, *fixed):
            bindings[given.name] = symbol(read, given)
    for name, value in defined.items():
        bindings[name] = read.scalar(value)
    for given in claim.givens:
        if given.sizes:
            bindings[given.name] = symbol(read, given)
    return read.scope


def suppose(ctx: Context, scope: Scope) -> Reader:
    """Learn the hypotheses in order, proving that each has a value where it is read."""
    read = Reader(ctx, scope)
    for given in scope.claim.givens:
        for size in given.sizes:
            ctx.learn(Fact(at_least(read.integer(size), 1), "a size"))
    for node in conjuncts(scope.claim.hypotheses):
        try:
            found = list(facts(read, node, f"the hypothesis `{text(node)}`"))
        except Stuck:
            if node.op not in ("or", "not"):
                raise
            _has_value(read, node)
            continue
        for fact in found:
            ctx.learn(fact)
            if node.op == "all" and len(fact.variables) == 1 and not fact.order:
                _learn_whole_range(ctx, fact)
        if node.op == "=" and found[0].variables and len(set(sizes := read.sizes(node.args[0]))) == 1:
            _learn_trace(ctx, read.difference(node), sizes[0], found[0].source)
    return read


def _learn_whole_range(ctx: Context, fact: Fact) -> None:
    """What a fact about each index says where no index is named: its two ends, and its sum."""
    (index,), condition = fact.variables, fact.condition
    for end in index.args:
        if admits(ctx, fact, {index: end}):
            ctx.learn(Fact(condition.mapped(partial(substitute, ctx, values={index: end})), fact.source))
    if condition.op in ("=", ">=") and not fact.guards and index.args[0] == ONE:
        ctx.learn(Fact(Condition(condition.op, summed(ctx, [index], condition.value)), fact.source))


def _learn_trace(ctx: Context, zero: Atom, n: Value, source: str) -> None:
    """The trace of a matrix equation, if it is one that the scalar solver can use."""
    trace = over(ctx, n, lambda i: entries(ctx, zero)(i, i))
    if trace and not trace.atoms:
        ctx.learn(Fact(equal(trace), source))
