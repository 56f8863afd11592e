"""Statements and claims. A front end yields statements; `scope` checks them and builds the claims."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from proofs_check.errors import Position
from proofs_check.language.tree import NOWHERE, SCALAR, Expr, Shape, names, walk

# Each type and law, with the numbers of arguments that it takes.
TYPES = {
    "integer": 0,
    "real": 0,
    "vector": 1,
    "unit": 1,
    "matrix": 2,
    "diagonal": 1,
    "symmetric": 1,
    "psd": 1,
    "pd": 1,
    "orthogonal": 1,
    "projector": 1,
}
LAWS = {"subset": 2, "bernoulli": 2, "blocks": 3, "signs": 1, "permutation": 1, "index": 1}

Verdict = Literal["refuted", "undefined", "vacuous", "unchecked", "tested", "proved"]
# A claim takes the first of these that any of its steps has.
VERDICTS: tuple[Verdict, ...] = ("refuted", "undefined", "vacuous", "unchecked", "tested", "proved")


@dataclass(frozen=True, eq=False)
class Located:
    position: Position = field(default=NOWHERE, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Given(Located):
    name: str
    type: str
    sizes: tuple[Expr, ...] = ()
    eigenpairs: tuple[str, ...] = ()  # Empty, or the names of the eigenvalues and the eigenvectors.
    shape: Shape = SCALAR


@dataclass(frozen=True)
class Assume(Located):
    condition: Expr


@dataclass(frozen=True)
class Draw(Located):
    name: str
    indices: tuple[str, ...]
    law: str
    parameters: tuple[Expr, ...]
    shape: Shape = SCALAR


@dataclass(frozen=True)
class Slot:
    """An index on the left of a `let`: the literal `offset` if `name` is empty, else `name + offset`."""

    name: str
    offset: int = 0


@dataclass(frozen=True)
class Case(Located):
    """One `let` line of a value (no slots) or a family."""

    name: str
    slots: tuple[Slot, ...]
    body: Expr


@dataclass(frozen=True)
class Let(Located):
    """A checked value or family. The first case that matches applies."""

    name: str
    cases: tuple[Case, ...]
    shape: Shape
    random: bool = False
    recursive: bool = False


@dataclass(frozen=True)
class Function(Located):
    """Its body stays unchecked here, since its shape depends on the arguments of each call."""

    name: str
    parameters: tuple[str, ...]
    body: Expr


@dataclass(frozen=True)
class Hint(Located):
    """`by NAME(bindings)`, `by induction(NAME, bindings)` or `by cases(condition)`."""

    kind: Literal["cite", "induction", "cases"]
    name: str = ""
    bindings: tuple[tuple[str, Expr], ...] = ()
    condition: Expr | None = None


@dataclass(frozen=True)
class Step:
    relation: Expr
    hints: tuple[Hint, ...] = ()


@dataclass(frozen=True)
class Show(Located):
    """A chain: each step's left side is the right side of the step before."""

    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Example(Located):
    values: tuple[tuple[str, Expr], ...]


@dataclass(frozen=True)
class Expect(Located):
    options: tuple[tuple[Verdict, int | None], ...]  # Each a verdict, perhaps with its step.


@dataclass(frozen=True)
class Repairs(Located):
    """This claim is the corrected form of those."""

    ids: tuple[str, ...]


@dataclass(frozen=True)
class Use(Located):
    target: str
    bundled: bool


@dataclass(frozen=True)
class Heading(Located):
    id: str
    title: str = ""
    source: str = ""  # The LaTeX that the claim was read from, if any.


Statement = Given | Assume | Draw | Case | Function | Show | Example | Expect | Repairs | Use | Heading
Declaration = Given | Assume | Draw | Let | Function | Example
# A statement, and whether it belongs to the claim above it.
Line = tuple[Statement, bool]


@dataclass(frozen=True, eq=False)
class Claim(Located):
    """A checked claim that stands alone: all givens and hypotheses in scope, and the definitions in play."""

    id: str
    title: str
    givens: tuple[Given, ...]
    hypotheses: tuple[Expr, ...]
    draws: dict[str, Draw]
    lets: dict[str, Let]
    steps: tuple[Step, ...]
    functions: dict[str, Function] = field(default_factory=dict)  # For display: calls are already expanded.
    examples: tuple[Example, ...] = ()
    expect: Expect | None = None
    cited: dict[str, Claim] = field(default_factory=dict, repr=False)
    repairs: tuple[str, ...] = ()
    source: str = ""

    @cached_property
    def ends(self) -> Expr:
        """What the chain says of its first and last terms."""
        if len(self.steps) == 1:
            return self.steps[0].relation
        ops = {step.relation.op for step in self.steps}
        op = next(op for op in ("<", ">", "<=", ">=", "=") if op in ops)
        first, last = self.steps[0].relation, self.steps[-1].relation
        return Expr(op, (first.args[0], last.args[1]), position=first.position)

    @cached_property
    def owners(self) -> dict[str, Given]:
        """The given behind each name, those of eigenpairs included."""
        return {name: given for given in self.givens for name in (given.name, *given.eigenpairs)}

    def parts(self, name: str) -> tuple[Expr, ...]:
        """The trees that a declared name stands on."""
        return parts(self.lets.get(name) or self.draws.get(name) or self.owners[name])

    def reach(self, *roots: Expr) -> set[str]:
        """Every declared name that these trees depend on, through lets, laws and sizes."""
        found: set[str] = set()
        pending = names(*roots)
        while pending:
            name = pending.pop()
            found.add(name)
            pending |= names(*self.parts(name)) - found
        return found | {self.owners[name].name for name in found & self.owners.keys()}

    def nodes(self, *roots: Expr) -> list[Expr]:
        """Every node of these trees and of what they reach."""
        return list(walk(*roots, *(part for name in sorted(self.reach(*roots)) for part in self.parts(name))))


def parts(declared: Given | Draw | Let) -> tuple[Expr, ...]:
    if isinstance(declared, Let):
        return tuple(case.body for case in declared.cases)
    return declared.parameters if isinstance(declared, Draw) else declared.sizes


@dataclass(frozen=True)
class Reading(Located):
    """What a manuscript's display, or a `%:` line (which has no `source`), says in the claims language."""

    text: str
    source: str = ""


@dataclass(frozen=True, eq=False)
class Document:
    name: str
    claims: tuple[Claim, ...]
    declarations: tuple[Declaration, ...]  # Those outside any claim, which `use` brings in.
    citable: dict[str, Claim]  # Its own claims, and those of the files that it uses.
    files: tuple[str, ...]  # Everything that was read for it.
    remarks: tuple[str, ...] = ()  # What the front end has to say, such as displays left unchecked.
    readings: tuple[Reading, ...] = ()
