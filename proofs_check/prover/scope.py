"""A claim with values for its givens: its own symbols, or what a citation or an induction puts for them."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field

from proofs_check.language.model import Claim, Let
from proofs_check.language.tree import Expr, names
from proofs_check.prover.errors import Stuck
from proofs_check.prover.tensors import Tensor
from proofs_check.prover.values import Atom, Value

Binding = Value | Tensor | Atom  # A scalar, a given's own entries, or the table of any matrix.


@dataclass(eq=False)
class Scope:
    claim: Claim
    bindings: dict[str, Binding] = field(default_factory=dict)
    identities: dict[str, Hashable] = field(default_factory=dict)

    def rebound(self, changes: dict[str, Binding]) -> Scope:
        return Scope(self.claim, self.bindings | changes)

    def identity(self, name: str, *roots: Expr) -> Hashable:
        """Everything that a draw or a recurrence depends on. Two are one only if all of it agrees."""
        if name not in self.identities:
            claim = self.claim
            parts: list[Hashable] = [name]
            for other in sorted(claim.reach(*roots) | {name}):
                owner = claim.owners.get(other)
                if owner is None:
                    declared = claim.lets.get(other) or claim.draws.get(other)
                    parts.append(declared)
                    continue
                binding = self.bindings[owner.name]
                if not isinstance(binding, Tensor) and (binding.free or binding.random):
                    raise Stuck(f"`{name}` depends on `{other}`, which cannot vary here")
                parts.append((other, owner.eigenpairs, binding))
            self.identities[name] = tuple(parts)
        return self.identities[name]


def cycle(claim: Claim, let: Let) -> frozenset[str]:
    """The families that this one uses and that use it."""
    reached = claim.reach(*(case.body for case in let.cases)) & claim.lets.keys()
    return frozenset({let.name, *(name for name in reached if let.name in claim.reach(*claim.parts(name)))})


def pinned(claim: Claim) -> set[str]:
    """The givens that sizes, laws and recurrences depend on."""
    roots = [size for given in claim.givens for size in given.sizes]
    roots += [part for name in claim.draws for part in claim.parts(name)]
    roots += [part for let in claim.lets.values() if let.recursive for part in claim.parts(let.name)]
    return (claim.reach(*roots) | names(*roots)) & claim.owners.keys()
