"""What is stated once for the whole report, and what each claim must state for itself."""

from collections.abc import Sequence
from typing import NamedTuple

from proofs_check.language.model import Assume, Claim, Document, Draw, Function, Given, Let
from proofs_check.language.tree import Expr
from proofs_check.language.typeset import declaration_latex, latex
from proofs_check.report.building import file_label

Defined = Draw | Let | Function

# For a reader who has never seen the claims language.
_LAWS = {
    "subset(n, m)": "a diagonal 0/1 matrix whose m ones are placed uniformly",
    "bernoulli(n, p)": "a diagonal 0/1 matrix whose entries are 1 with probability p, independently",
    "blocks(n, J, j)": "a diagonal 0/1 matrix that is 1 on j of its J equal blocks, chosen uniformly",
    "signs(n)": "a diagonal matrix of independent fair signs",
    "permutation(n)": "a uniformly random permutation matrix",
    "index(n)": "a uniform integer from 1 to n; with a vector for n, it has those probabilities",
}


class Definition(NamedTuple):
    anchor: str
    name: str
    lines: list[str]  # LaTeX.


class Context(NamedTuple):
    """A claim's own part of its setting, in LaTeX, and the shared definitions that it uses."""

    givens: list[str]
    hypotheses: list[str]
    definitions: list[str]
    uses: list[Definition]

    @property
    def clauses(self) -> list[tuple[str, list[str]]]:
        """The formulas, in groups after the words that join them into a sentence."""
        leads = [
            "For all",
            "with" if self.givens else "If",
            "where" if self.givens or self.hypotheses else "Let",
        ]
        groups = (self.givens, self.hypotheses, self.definitions)
        return [(lead, formulas) for lead, formulas in zip(leads, groups, strict=True) if formulas]

    def states(self, formula: str) -> bool:
        return any(formula in formulas for _, formulas in self.clauses)


def _lines(defined: Defined) -> list[str]:
    if isinstance(defined, Let):
        return [declaration_latex(case) for case in defined.cases]
    return [declaration_latex(defined)]


def _defined(claim: Claim) -> list[Defined]:
    return [*claim.draws.values(), *claim.functions.values(), *claim.lets.values()]


class Setting:
    """A given or a hypothesis is shared only if it stands outside the claims and holds for every one."""

    def __init__(self, documents: Sequence[Document], claims: Sequence[Claim]) -> None:
        outside = dict.fromkeys(declared for document in documents for declared in document.declarations)
        self._common: set[Given | Expr] = {
            declared.condition if isinstance(declared, Assume) else declared
            for declared in outside
            if isinstance(declared, Given | Assume)
        }
        in_play = set[Defined]()
        for claim in claims:
            self._common &= {*claim.givens, *claim.hypotheses}
            in_play.update(_defined(claim))
        self.givens = [declaration_latex(given) for given in claims[0].givens if given in self._common]
        self.hypotheses = [
            latex(condition) for condition in claims[0].hypotheses if condition in self._common
        ]
        drawn = {defined.law for defined in in_play if isinstance(defined, Draw)}
        self.laws = {law: meaning for law, meaning in _LAWS.items() if law.partition("(")[0] in drawn}
        self._shared: dict[Defined, Definition] = {}
        self.definitions: dict[str, list[Definition]] = {}  # By file.
        for declared in outside:
            if isinstance(declared, Defined) and declared in in_play:
                anchor = f"definition-{len(self._shared) + 1}"
                self._shared[declared] = Definition(anchor, declared.name, _lines(declared))
                file = file_label(declared.position.file)
                self.definitions.setdefault(file, []).append(self._shared[declared])

        # The displays of a manuscript that were read as something other than a claim.
        checked = {claim.source for claim in claims} | {""}
        self.readings = [item for doc in documents for item in doc.readings if item.source not in checked]

    def __bool__(self) -> bool:
        return bool(self._common or self._shared or self.laws or self.readings)

    def context(self, claim: Claim) -> Context:
        reached = claim.reach(*claim.hypotheses, *(step.relation for step in claim.steps))
        defined = [d for d in _defined(claim) if d.name in reached or isinstance(d, Function)]
        return Context(
            [declaration_latex(g) for g in claim.givens if g not in self._common and g.name in reached],
            [latex(condition) for condition in claim.hypotheses if condition not in self._common],
            [line for d in defined if d not in self._shared for line in _lines(d)],
            [self._shared[d] for d in defined if d in self._shared],
        )
