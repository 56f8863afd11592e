"""Each claim with all that is said of it, and its links to the others, for any format."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from proofs_check.language.model import Claim, Verdict
from proofs_check.language.printing import statement_text
from proofs_check.language.tree import Expr
from proofs_check.language.typeset import chain_latex, latex
from proofs_check.report.building import file_label
from proofs_check.report.instances import expression_latex, instance_latex, side_latex
from proofs_check.report.setting import Context, Setting
from proofs_check.results import Correction, Finding, StepResult, Witness
from proofs_check.verifying.outcome import Checked, Verification
from proofs_check.verifying.wording import evidence_text, scope_text, step_text, tightness_text

WRONG: tuple[Verdict, ...] = ("refuted", "undefined")
MEANINGS: dict[Verdict, str] = {
    "refuted": "False at the instance shown, which meets every hypothesis. Rounding played no part.",
    "undefined": "Has no value at the instance shown, which meets every hypothesis.",
    "vacuous": "No instance was found that meets the hypotheses.",
    "unchecked": "Too large to check, or too few instances were decided.",
    "tested": "The search found no counterexample. This is evidence, not a proof.",
    "proved": "Holds, and has a value, for all sizes and values.",
}


class Note(NamedTuple):
    """One labelled remark, perhaps with the lines of an argument or a line to paste into a file."""

    label: str
    text: str
    lines: tuple[str, ...] = ()
    code: str = ""


def quoted(sentence: str) -> list[str]:
    """The checker's sentences quote claims in backticks. Every second part is such a quotation."""
    return re.split("`([^`]+)`", sentence)


class Link(NamedTuple):
    id: str
    card: Card | None  # None for a claim from a file that is used, and not reported on.
    used: bool = True  # False if it is cited, but no proof rests on it.


class Part(NamedTuple):
    """A step, or the chain's two ends."""

    label: str
    relation: Expr
    result: StepResult

    @property
    def notes(self) -> list[Note]:
        return list(_notes(self.result))


class Counterexample(NamedTuple):
    part: Part
    statement: str  # LaTeX; empty where the claim has this one step only.
    values: list[str]  # LaTeX.
    sides: list[tuple[str, str | None, str]]  # Which side, and its value in LaTeX and as text.
    witness: Witness
    correction: Correction | None
    corrected: str | None  # The right side that would be true, in LaTeX.


def _notes(result: StepResult) -> Iterator[Note]:
    proof, tightness = result.proof, result.tightness
    if witness := result.witness:
        sides = f"left {witness.left}, right {witness.right}" * bool(witness.left)
        yield Note("Instance", "; ".join(filter(None, [sides, witness.note])), code=witness.example)
        if result.correction:
            yield Note("Correction", "true with this right side", code=result.correction.right_side)
    elif result.reason:
        yield Note("Why", result.reason)
    else:
        if proof and proof.proved:
            yield Note("Proof", step_text(result), proof.lines)
        elif proof and proof.obstacle:
            yield Note("Not proved", proof.obstacle, proof.lines)
        yield Note("Search", evidence_text(result.evidence))
    if tightness:
        example = tightness.witness.example if tightness.witness else ""
        yield Note("Tightness seen", tightness_text(tightness), code=example)


@dataclass(eq=False)
class Card:
    checked: Checked
    anchor: str
    file: str
    context: Context
    cites: list[Link] = field(default_factory=list)
    cited_by: list[Link] = field(default_factory=list)
    repairs: list[Link] = field(default_factory=list)
    repaired_by: list[Card] = field(default_factory=list)

    @property
    def claim(self) -> Claim:
        return self.checked.claim

    @property
    def finding(self) -> Finding:
        return self.checked.finding

    @property
    def verdict(self) -> Verdict:
        return self.checked.verdict

    @property
    def name(self) -> str:
        return self.claim.title or self.claim.id

    @property
    def place(self) -> str:
        return f"{file_label(self.claim.position.file)}:{self.claim.position.line}"

    @property
    def is_wrong(self) -> bool:
        return self.verdict in WRONG

    @property
    def only_proof_is_wrong(self) -> bool:
        return self.is_wrong and self.finding.ends.verdict in ("tested", "proved")

    @property
    def is_loose(self) -> bool:
        tightness = self.finding.ends.tightness
        return not self.is_wrong and tightness is not None and tightness.kind == "loose"

    @property
    def surprise(self) -> str:
        """Set if the verdict is not the one that the file expects."""
        expect = self.claim.expect
        if expect is None or self.checked.passed:
            return ""
        step = f" at {self.finding.step}" if self.finding.step and len(self.claim.steps) > 1 else ""
        return f"The file says “{statement_text(expect)}”, but the claim is {self.verdict}{step}."

    @cached_property
    def chain(self) -> list[str]:
        return chain_latex(self.claim)

    @property
    def ends(self) -> str:
        return latex(self.claim.ends)

    @cached_property
    def parts(self) -> list[Part]:
        pairs = enumerate(zip(self.claim.steps, self.finding.steps, strict=True), 1)
        steps = [Part(f"Step {place}", step.relation, result) for place, (step, result) in pairs]
        if len(steps) == 1:
            return [steps[0]._replace(label="")]
        return [*steps, Part("The two ends", self.claim.ends, self.finding.ends)]

    @property
    def deciding(self) -> Part:
        """The first part that has the claim's verdict."""
        return next(part for part in self.parts if part.result.verdict == self.verdict)

    @property
    def scope(self) -> str:
        return scope_text(self.finding)

    @cached_property
    def counterexample(self) -> Counterexample | None:
        part = self.deciding
        witness, correction = part.result.witness, part.result.correction
        if witness is None:
            return None
        sides = [("left side", witness.left), ("right side", witness.right)]
        return Counterexample(
            part,
            latex(part.relation) if part.label else "",
            instance_latex(self.claim, part.relation, witness),
            [(name, side_latex(side), side) for name, side in sides if side],
            witness,
            correction,
            expression_latex(correction.right_side) if correction else None,
        )

    @property
    def gist(self) -> list[Note]:
        """What a reader must see without unfolding anything."""
        part, finding, notes = self.deciding, self.finding, []
        if self.verdict not in (*WRONG, "proved"):
            where = f"{part.label.lower()}: " * bool(part.label)
            notes = [Note(n.label, where + n.text) for n in part.notes if n.label != "Tightness seen"]
        if not self.is_wrong and (tightness := finding.ends.tightness):
            most = f"; step {finding.loses_most} lost the most, on average" * bool(finding.loses_most)
            notes.append(Note("Tightness seen", tightness_text(tightness) + most))
        return notes + [Note("Note", remark) for remark in finding.remarks]

    @property
    def needed(self) -> list[Note]:
        return [
            Note(hypothesis, "needed: without it the claim breaks here", code=example)
            if example
            else Note(hypothesis, "no counterexample was found without it")
            for hypothesis, example in (self.finding.needed or {}).items()
        ]


def make_cards(verification: Verification) -> tuple[Setting, list[Card]]:
    documents = verification.documents
    setting = Setting(documents, [checked.claim for checked in verification.claims])
    home = {claim: document for document in documents for claim in document.claims}
    cards, seen = dict[Claim, Card](), Counter[str]()
    for checked in verification.claims:
        claim = checked.claim
        # Two files may each have a claim with this ID, and no ID holds a tilde.
        seen[claim.id] += 1
        anchor = f"claim-{claim.id}" + f"~{seen[claim.id]}" * (seen[claim.id] > 1)
        cards[claim] = Card(checked, anchor, file_label(home[claim].name), setting.context(claim))
    for claim, card in cards.items():
        proofs = [part.result.proof for part in card.parts]
        used = {name for proof in proofs if proof and proof.proved for name in proof.rests_on}
        for name, cited in claim.cited.items():
            card.cites.append(Link(name, cards.get(cited), name in used))
            if cited in cards:
                cards[cited].cited_by.append(Link(claim.id, card, name in used))
        for name in claim.repairs:
            repaired = home[claim].citable.get(name)
            erratum = cards.get(repaired) if repaired else None
            card.repairs.append(Link(name, erratum))
            if erratum:
                erratum.repaired_by.append(card)
    return setting, list(cards.values())
