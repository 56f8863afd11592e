"""Instances of a claim that is already proved: a cited one, or this one at an earlier time.

The claim's own tree is read again with the new values, so its `let`s, laws and sizes follow them.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from flint import fmpq

from proofs_check.language.model import Claim, Given, Hint
from proofs_check.language.tree import MEANS, Expr, conjuncts, walk
from proofs_check.prover.context import Context
from proofs_check.prover.errors import Exhausted, Stuck
from proofs_check.prover.facts import Condition, Fact, at_least, equal
from proofs_check.prover.functions import delta
from proofs_check.prover.reading import Reader
from proofs_check.prover.rewriting import substitute
from proofs_check.prover.scope import Binding, Scope, pinned
from proofs_check.prover.spectral import definite, entries, is_symmetric, over, paired, size_of
from proofs_check.prover.statements import establish, facts, symbol
from proofs_check.prover.sums import flattened, summed
from proofs_check.prover.tensors import Tensor
from proofs_check.prover.values import ONE, Atom, Value, split, term, total

MAX_MATCHES = 4
_IMPLIED = {
    "pd": ("psd", "symmetric"),
    "psd": ("symmetric",),
    "projector": ("psd", "symmetric"),
    "unit": ("vector",),
}


def value_of(read: Reader, node: Expr) -> Binding:
    if node.op == "given":
        return read.scope.bindings[node.name]
    return read.scalar(node) if node.is_scalar else read.table(node)


def _check_type(read: Reader, given: Given) -> None:
    ctx, binding = read.ctx, read.scope.bindings[given.name]
    wrong = Stuck(f"could not prove that the value for `{given.name}` is of type `{given.type}`")
    if not given.sizes:
        if not isinstance(binding, Value) or (given.type == "integer" and not ctx.is_integer(binding)):
            raise wrong
        return
    node = Expr("given", name=given.name, shape=given.shape)
    rows, n = read.sizes(node)
    if isinstance(binding, Tensor):
        actual = (binding.sizes[0], ONE if binding.type in ("vector", "unit") else binding.sizes[-1])
    else:
        actual = (ONE, ONE) if isinstance(binding, Value) else (size_of(binding), size_of(binding, 1))
    if actual != (rows, n) or (given.eigenpairs and not (isinstance(binding, Tensor) and binding.symmetric)):
        raise wrong
    if given.type in ("vector", "matrix"):
        return
    if isinstance(binding, Tensor) and given.type in (binding.type, *_IMPLIED.get(binding.type, ())):
        return
    entry = entries(ctx, read.table(node))

    def gram(i: Value, j: Value) -> Value:
        return over(ctx, rows, lambda k: entry(k, i) * entry(k, j))

    if given.type in ("unit", "orthogonal"):
        holds = ctx.shows(equal(paired(ctx, n, n, lambda i, j: gram(i, j) - delta(ctx, i, j))))
    elif given.type == "diagonal":
        holds = ctx.shows(equal(paired(ctx, n, n, lambda i, j: entry(i, j) * (1 - delta(ctx, i, j)))))
    elif given.type == "projector":
        holds = ctx.shows(equal(paired(ctx, n, n, lambda i, j: gram(i, j) - entry(i, j))))
    else:
        holds = is_symmetric(ctx, n, entry) and (
            given.type == "symmetric" or ctx.shows(definite(ctx, n, entry, strict=given.type == "pd"))
        )
    if not holds:
        raise wrong


def instance(
    ctx: Context,
    scope: Scope,
    relations: Sequence[Expr],
    source: str,
    general: Collection[str] = (),
    changed: Collection[str] | None = None,
) -> list[Fact]:
    """The relations as facts, once the types and hypotheses are proved. The `general` integers stay free.

    If `changed` is given, the hypotheses that name none of those givens are already known.
    """
    claim = scope.claim
    variables = {name: ctx.ranging() for name in general}
    read = Reader(ctx, scope.rebound({name: index.value for name, index in variables.items()}))
    random = any(not isinstance(binding, Tensor) and binding.random for binding in scope.bindings.values())
    # E[z^2] = E[z]^2 holds for every given z, but not for a random one.
    if random and (claim.draws or any(n.op in MEANS for n in claim.nodes(*relations, *claim.hypotheses))):
        raise Stuck("a claim about means cannot be cited at a random value")
    for given in sorted(claim.givens, key=lambda given: bool(given.sizes)):
        if given.name in scope.bindings and (
            changed is None or claim.reach(*given.sizes) & {*changed} or given.name in changed
        ):
            _check_type(read, given)
    guards: list[Condition] = []
    for node in conjuncts(claim.hypotheses):
        named = claim.reach(node)
        if named & variables.keys():
            guards.append(read.condition(node))
            read = read.inside(read.ctx.assuming(guards[-1]))
        elif (changed is None or named & {*changed}) and named & claim.owners.keys() <= _bound_names(scope):
            establish(read, node)
    return [
        replace(fact, variables=(*variables.values(), *fact.variables), guards=(*guards, *fact.guards))
        for relation in relations
        for fact in facts(read, relation, source)
    ]


def _bound_names(scope: Scope) -> set[str]:
    return {name for name, owner in scope.claim.owners.items() if owner.name in scope.bindings}


def needed(claim: Claim) -> list[Given]:
    """The givens tied to the chain by sizes or hypotheses. The others have admissible values."""
    found = claim.reach(*(step.relation for step in claim.steps))
    groups = [claim.reach(node) for node in conjuncts(claim.hypotheses)]
    groups += [{given.name} | claim.reach(*given.sizes) for given in claim.givens]
    while more := [group for group in groups if group & found and not group <= found]:
        found = found.union(*more)
    return [given for given in claim.givens if given.name in found]


def free_integers(claim: Claim, relations: Sequence[Expr], taken: Collection[str]) -> list[str]:
    """Those that can be matched later, term by term. The limits of a sum cannot."""
    limits = [limit for node in claim.nodes(*relations) if node.op == "sum" for limit in node.args[1:3]]
    loose = claim.reach(*relations) - pinned(claim) - claim.reach(*limits) - set(taken)
    return [given.name for given in claim.givens if given.type == "integer" and given.name in loose]


def _match(pattern: Expr, node: Expr, found: dict[str, Expr]) -> bool:
    if pattern.op == "given":
        return (
            pattern.is_scalar == node.is_scalar
            and not node.is_condition
            and found.setdefault(pattern.name, node) == node
        )
    alike = (pattern.op, pattern.value, len(pattern.args)) == (node.op, node.value, len(node.args))
    if not alike or (pattern.op in ("call", "let") and pattern.name != node.name):
        return False
    return all(_match(a, b, found) for a, b in zip(pattern.args, node.args, strict=True))


def _guesses(own: Claim, relation: Expr, cited: Claim) -> Iterator[dict[str, Expr]]:
    """Values for the cited givens under which one of its sides is written in this step."""
    sides = sorted(
        {side: None for step in cited.steps for side in step.relation.args}, key=lambda side: -side.size
    )
    nodes = [node for node in own.nodes(relation) if node.shape]
    for side in sides:
        for node in nodes if side.args else ():
            found: dict[str, Expr] = {}
            if _match(side, node, found) and not any(part.op == "local" for part in walk(*found.values())):
                yield found


def _completed(read: Reader, cited: Claim, chosen: dict[str, Binding]) -> Scope:
    """Sizes follow the matrices; any other given is matched by name, then by type, or is left arbitrary."""
    own, givens = read.scope, needed(cited)
    scope = Scope(cited, dict(chosen))
    bindings = scope.bindings
    for given in givens:
        if given.name not in bindings and given.sizes:
            options = [
                g for g in own.claim.givens if g.sizes and own.bindings[g.name] not in bindings.values()
            ]
            named = [g for g in options if g.name == given.name]
            typed = [
                g
                for g in options
                if given.type in (g.type, *_IMPLIED.get(g.type, ())) and g.name not in cited.owners
            ]
            if named or typed:
                bindings[given.name] = own.bindings[(named or typed)[0].name]
    for given in givens:
        binding = bindings.get(given.name)
        if isinstance(binding, Tensor | Atom):
            sizes = binding.sizes if isinstance(binding, Tensor) else (size_of(binding), size_of(binding, 1))
            for node, size in zip(given.sizes, sizes, strict=False):
                if node.op == "given":
                    bindings.setdefault(node.name, size)
    for given in givens:
        if given.name not in bindings and not given.sizes:
            options = [g for g in own.claim.givens if g.name == given.name and not g.sizes]
            options += [
                g
                for g in own.claim.givens
                if g.type == given.type
                and g.name not in cited.owners
                and own.bindings[g.name] not in bindings.values()
            ]
            bindings[given.name] = own.bindings[options[0].name] if options else read.ctx.ranging().value
    for given in givens:
        if given.name not in bindings:
            bindings[given.name] = symbol(Reader(read.ctx, scope), given)
    return scope


def cite(read: Reader, relation: Expr, hint: Hint) -> list[Fact]:
    ctx, cited = read.ctx, read.scope.claim.cited[hint.name]
    relations = list(dict.fromkeys([*(step.relation for step in cited.steps), cited.ends]))
    written, source = dict(hint.bindings), f"claim {cited.id}"
    guesses = [guess | written for guess in _guesses(read.scope.claim, relation, cited)]
    guesses = [guess for k, guess in enumerate(guesses) if guess not in guesses[:k]][:MAX_MATCHES]
    found: dict[Condition, Fact] = {}
    faults: list[Stuck] = []
    for guess in [*(g for g in guesses if g != written), written]:
        try:
            scope = _completed(read, cited, {name: value_of(read, node) for name, node in guess.items()})
        except Stuck as fault:
            faults.append(fault)
            continue
        variants: list[tuple[Scope, list[str], Tensor | None]] = [(scope, [], None)]
        if guess is written:
            general = free_integers(cited, relations, written)
            variants += [(scope, general, None)] * bool(general)
            for given in needed(cited):
                if given.type == "vector" and given.name not in (
                    *written,
                    *pinned(cited),
                    *cited.reach(*cited.hypotheses),
                ):
                    with suppress(Stuck):
                        vector = Tensor(ctx, given.name, "vector", Reader(ctx, scope).size(given.sizes[0]))
                        variants.append((scope.rebound({given.name: vector}), general, vector))
        for variant, general, arbitrary in variants:
            try:
                for fact in instance(ctx, variant, relations, source, general):
                    new = _polarised(ctx, fact, arbitrary) if arbitrary else fact
                    found.setdefault(new.condition, new)
            except Stuck as fault:
                faults.append(fault)
            except Exhausted:
                if not found:
                    raise
                return list(found.values())
    if not found:
        raise Stuck(f"to use {cited.id}, {faults[-1]}")
    return list(found.values())


def _polarised(ctx: Context, fact: Fact, z: Tensor) -> Fact:
    """A quadratic inequality that holds for every vector z, as one in the Loewner order."""
    i, j = ctx.index(z.sizes[0]), ctx.index(z.sizes[0])
    parts = []
    for monomial, c in fact.condition.value:
        indices, body = flattened(ctx, monomial)
        for factors, d in body:
            own, rest = split(factors, lambda a: a.head is z)
            ends = [a.args[0] for a, e in own for _ in range(e)]
            if (
                len(ends) != 2
                or any(e < 0 for _, e in own)
                or z in term(rest).heads.union(*(end.heads for end in ends))
            ):
                raise Stuck("it is not a quadratic form")
            parts.append(
                summed(
                    ctx,
                    indices,
                    term(rest, c * d) * delta(ctx, i.value, ends[0]) * delta(ctx, j.value, ends[1]),
                )
            )
    if fact.order or fact.condition.op != ">=":
        raise Stuck("it is not a quadratic form")
    half = total(parts).scaled(fmpq(1, 2))
    return replace(
        fact, condition=at_least(half + substitute(ctx, half, {i: j.value, j: i.value})), order=(i, j)
    )
