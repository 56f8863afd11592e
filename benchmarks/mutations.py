"""`python -m benchmarks.mutations [EFFORT]` mutates the bundled paper and checks what `diff` says.

Which claims and steps a mutation can reach is worked out here from the tokens alone, apart from the trees
that `diff` compares. Each counterexample is then replayed on both versions.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from random import Random

from proofs_check.cache import FindingCache
from proofs_check.cache.findings import read_example
from proofs_check.changes.comparing import compare
from proofs_check.changes.outcome import Change
from proofs_check.changes.preloading import preload
from proofs_check.changes.starting import editable_paper
from proofs_check.errors import BadInput, Position
from proofs_check.language.model import Claim, Document
from proofs_check.language.tokens import Token, statements
from proofs_check.language.tree import MEANS, RELATIONS
from proofs_check.loading import load
from proofs_check.search.campaign import Campaign
from proofs_check.search.examples import try_example
from proofs_check.verifying.options import Options

Statement = list[Token]


@dataclass(frozen=True)
class Mutation:
    kind: str
    start: Position
    end: Position
    text: str
    must: frozenset[str]  # The claims that it changes.
    may: frozenset[str]  # Those, and the ones that only have a dropped hypothesis in scope.
    steps: frozenset[int] = frozenset()  # If it is in a chain: the steps on either side of its term.

    def __str__(self) -> str:
        return f"{self.start} {self.kind} -> {self.text!r}"

    def applied(self, files: dict[str, str]) -> dict[str, str]:
        lines = files[self.start.file].splitlines(keepends=True)
        start, end = (sum(map(len, lines[: at.line - 1])) + at.column - 1 for at in (self.start, self.end))
        whole = files[self.start.file]
        return files | {self.start.file: whole[:start] + self.text + whole[end:]}


def _scopes(files: dict[str, str]) -> dict[str, list[Statement]]:
    """For each claim, the statements in force for it."""
    tops: dict[str, list[Statement]] = {}
    scopes: dict[str, list[Statement]] = {}
    for name, text in files.items():
        top = scope = tops[name] = []
        lines = ((line, Position(name, number)) for number, line in enumerate(text.splitlines(), 1))
        for tokens, indented in statements(lines):
            if tokens[0].text == "claim":
                scope = scopes["".join(t.raw for t in tokens[1:] if t.kind != "string")] = list(top)
            elif tokens[0].text == "use":
                top += tops.get(tokens[1].text, [])
            else:
                (scope if indented else top).append(tokens)
    return scopes


def _outside_brackets(tokens: Statement) -> Iterator[tuple[Token, bool]]:
    depth = 0
    for token in tokens:
        depth += (token.text in "([") - (token.text in ")]")
        yield token, depth == 0


def _terms(show: Statement) -> list[Statement]:
    """The chain's terms, without the hints."""
    terms, hinted = [[]], False
    for token, outside in _outside_brackets(show[1:]):
        if outside and token.text in RELATIONS:
            terms, hinted = [*terms, []], False
        elif not (hinted := hinted or token.text == "by"):
            terms[-1].append(token)
    return terms


def _hypotheses(tokens: Statement) -> list[Statement]:
    """Each with the `where`, `assume` or comma before it."""
    start = next((i for i, token in enumerate(tokens) if token.text in ("where", "assume")), len(tokens))
    found: list[Statement] = []
    for token, outside in _outside_brackets(tokens[start:]):
        if not found or (outside and token.text == ","):
            found.append([])
        found[-1].append(token)
    return found


def _reach(scope: list[Statement], *parts: Statement) -> set[str]:
    """The names that these tokens stand on, through `let` and `random`."""
    pending, found = [token.text for part in parts for token in part if token.kind == "name"], set()
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            for tokens in scope:
                if tokens[0].text in ("let", "random") and tokens[1].text == name:
                    head = tokens[2 : next(i for i, token in enumerate(tokens) if token.text in "=~")]
                    bound = {token.text for token in head}
                    bound |= {b.text for a, b in pairwise(tokens) if a.text == "for"}
                    pending += [t.text for t in tokens[2:] if t.kind == "name" and t.text not in bound]
    return found


def _edits(tokens: Statement) -> Iterator[tuple[str, Token, str]]:
    """Each coefficient, sign and transpose of an expression, changed. Indices are left alone."""
    indices: list[bool] = []
    for before, token, after in zip([None, *tokens], tokens, [*tokens[1:], None], strict=False):
        if token.text == "[":
            indices.append(before is None or before.text not in MEANS)
        elif token.text == "]":
            indices.pop()
        elif any(indices) or any(near and near.text == ".." for near in (before, after)):
            continue
        elif token.kind == "number":
            yield "coefficient", token, f"({token.raw} + 1)"
        elif token.text in "+-":
            yield "sign", token, "-" if token.text == "+" else "+"
        elif token.text == "'":
            yield "transpose", token, ""
        elif token.kind == "name" and after and after.text == "*" and (before is None or before.text in "+-"):
            yield "coefficient", token, f"2*{token.raw}"


def mutations(files: dict[str, str]) -> list[Mutation]:
    scopes = _scopes(files)
    chains = {i: next(_terms(s) for s in scope if s[0].text == "show") for i, scope in scopes.items()}
    assumed = {i: [h for s in scope for h in _hypotheses(s)] for i, scope in scopes.items()}
    shown = {i: _reach(scope, *chains[i]) for i, scope in scopes.items()}
    in_play = {i: _reach(scope, *chains[i], *assumed[i]) for i, scope in scopes.items()}
    found = []
    for tokens in {id(tokens): tokens for scope in scopes.values() for tokens in scope}.values():
        users = frozenset(i for i, scope in scopes.items() if tokens in scope)
        if tokens[0].text == "show":
            terms = _terms(tokens)
            for place, term in enumerate(terms):
                steps = frozenset({place, place + 1} - {0, len(terms)})
                found += [
                    Mutation(k, t.position, t.end, new, users, users, steps) for k, t, new in _edits(term)
                ]
        elif tokens[0].text == "let":
            body = tokens[[token.text for token in tokens].index("=") + 1 :]
            must, may = (frozenset(i for i in users if tokens[1].text in r[i]) for r in (shown, in_play))
            found += [Mutation(kind, t.position, t.end, new, must, may) for kind, t, new in _edits(body)]
        hypotheses = _hypotheses(tokens)
        for place, hypothesis in enumerate(hypotheses):
            named = {token.text for token in hypothesis if token.kind == "name"}
            must = frozenset(i for i in users if named & shown[i])
            # The first of several keeps its keyword, and gives up the comma after it.
            gone = [*hypothesis[1:], hypotheses[1][0]] if place == 0 and hypotheses[1:] else hypothesis
            found.append(Mutation("hypothesis", gone[0].position, gone[-1].end, "", must, users))
    return found


def documents(files: dict[str, str], only: frozenset[str] | None = None) -> list[Document]:
    loaded = load(map(Path, files), lambda path: files.get(str(path)) or path.read_text(encoding="utf-8"))
    return [replace(d, claims=tuple(c for c in d.claims if only is None or c.id in only)) for d in loaded]


def _breaks(example: str, claim: Claim, step: int) -> bool:
    campaign = Campaign(claim, 1, 0)
    try_example(read_example(example, claim), campaign.proposer, campaign.ledger)
    record = campaign.ledger.records[step - 1]
    return bool(record.refuted or record.undefined)


def _faults(mutation: Mutation, change: Change) -> Iterator[str]:
    changed = change.change == "changed"
    if (change.id in mutation.must and not changed) or (changed and change.id not in mutation.may):
        yield f"is called {change.change}"
    if changed:
        kind = "hypothesis" if mutation.kind == "hypothesis" else "chain" if mutation.steps else "let"
        if {cause.kind for cause in change.causes} != {kind}:
            yield f"has the causes {change.causes}"
        elif mutation.steps and set(change.causes[0].steps) != mutation.steps:
            yield f"is said to change in steps {change.causes[0].steps}"
    if change.broke and change.step and change.before in ("tested", "proved"):
        example = change.new.finding.witness.example
        if not changed or (mutation.steps and change.step not in mutation.steps):
            yield f"broke at step {change.step}"
        elif not _breaks(example, change.new.claim, change.step):
            yield f"holds at its {example}"
        elif _breaks(example, change.old.claim, change.step):
            yield f"failed at its {example} before the edit too"


def outcome(
    mutation: Mutation,
    files: dict[str, str],
    effort: float,
    cache: FindingCache,
    only: frozenset[str] | None = None,
) -> tuple[str, list[str]]:
    """What became of the mutation, and whatever `diff` got wrong."""
    try:
        mutated = documents(mutation.applied(files), only)
    except BadInput as error:
        here = error.position is not None and error.position[:2] == mutation.start[:2]
        return "refused at its line" if here else "refused where it is used", []
    changes = compare(documents(files, only), mutated, Options(effort=effort), cache=cache, rank=False).claims
    faults = [f"{mutation}: {change.id} {fault}" for change in changes for fault in _faults(mutation, change)]
    if any(change.broke and change.after in ("refuted", "undefined") for change in changes):
        return "broke a claim", faults
    if any(change.broke for change in changes):
        return "broke an expectation", faults
    after = {change.after for change in changes if change.change == "changed"}
    if any(change.change == "changed" and not change.new.passed for change in changes):
        return "it failed before too", faults
    if "tested" in after:
        return "harmless, as tested", faults
    return "harmless, as proved" if "proved" in after else "an erratum stays one, or no claim uses it", faults


def main() -> None:
    """What passes at a low effort is searched again at the usual one."""
    preload()
    files, cache, counts = editable_paper(), FindingCache(), Counter()
    every = mutations(files)
    Random(0).shuffle(every)  # A run that is cut short is still a fair sample.
    for mutation in every:
        for effort in (float(sys.argv[1]) if sys.argv[1:] else 0.02, 1):
            said, faults = outcome(mutation, files, effort, cache, mutation.may if effort == 1 else None)
            counts["faults of diff"] += len(faults)
            for fault in faults:
                print("FAULT", fault)
            if said != "harmless, as tested":
                break
        counts[said] += 1
        print(f"{mutation}: {said}", flush=True)
    print(*(f"{count:5}  {said}" for said, count in counts.most_common()), sep="\n")
    sys.exit(bool(counts["faults of diff"]))


if __name__ == "__main__":
    main()
