"""The first screen, which is also the terminal's summary: what is wrong, proved, only tested and loose."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from proofs_check.analysis.text import SLACK_NAMES, shown
from proofs_check.report.blocks import curve, times
from proofs_check.report.building import Data, Report
from proofs_check.report.cards import Card
from proofs_check.verifying.wording import counted, tally

_KINDS = ("Theorem", "Proposition", "Lemma", "Corollary")
_RESULT = re.compile(rf"({'|'.join(_KINDS)})\b ?(\d{{0,9}})")


class Item(NamedTuple):
    text: str
    anchor: str
    card: Card | None = None


class Panel(NamedTuple):
    key: str
    title: str
    gloss: str
    items: list[Item]


class Findings(NamedTuple):
    tally: str
    alarms: list[Item]  # What made the run fail.
    panels: list[Panel]
    experiments: str


def _prominence(card: Card) -> tuple[int, ...]:
    match = _RESULT.match(card.claim.title)
    if match is None:
        return (2,)
    variant = len(re.findall(r"[-_.:]", card.claim.id)) > 1
    return int(variant), _KINDS.index(match[1]), int(match[2] or 0)


def by_prominence(cards: Iterable[Card]) -> list[Card]:
    """Titles such as "Theorem 2" go first, the main forms before the variants that have longer IDs."""
    return sorted(cards, key=_prominence)


def _items(cards: Sequence[Card], *verdicts: str) -> list[Item]:
    chosen = by_prominence(card for card in cards if card.verdict in verdicts)
    return [
        Item(card.name + " (only a step of its proof)" * card.only_proof_is_wrong, card.anchor, card)
        for card in chosen
    ]


def _loose_claims(cards: Sequence[Card]) -> Iterator[Item]:
    gaps = {card: t.gap for card in cards if card.is_loose and (t := card.finding.ends.tightness)}
    for card in sorted(gaps, key=gaps.__getitem__, reverse=True):
        yield Item(f"{card.name} (least gap seen: {100 * gaps[card]:.3g}%)", card.anchor, card)


def _loose_bounds(run: Data) -> Iterator[Item]:
    t = run["steps"]
    for number in (1, 2):
        if run[f"lemma{number}_flag"][t] == "loose":
            ratio = curve(run, f"lemma{number}_ratio", t, 3)
            yield Item(f"Lemma {number} is {ratio}× the exact moment at t = {t}", "bounds")
    if (slack := run["slack"]) and (slack["total"][t] or 0) >= 2:
        worst = sorted(SLACK_NAMES, key=lambda key: -slack[key][t])[:2]
        causes = ", ".join(f"{SLACK_NAMES[key]} loses {times(slack[key][t])}" for key in worst)
        yield Item(f"(39) is {times(slack['total'][t])} the variance: {causes}", "slack")
    if (theorem := run["theorem1"]).get("holds") is False:
        start, limit = shown(theorem["tan2_start"], 4), shown(theorem["limit"], 3)
        yield Item(f"Theorem 1 asks for tan²θ₀ ≤ {limit}; this random start has {start}", "theorem")


def _alarms(report: Report, cards: Sequence[Card]) -> Iterator[Item]:
    for card in cards:
        if not card.checked.passed:
            yield Item(f"{card.claim.id}: {card.surprise or card.verdict}", card.anchor, card)
    if (analysis := report.analysis) and not analysis["passed"]:
        if not all(run["passed"] for runs in analysis["enumeration"].values() for run in runs):
            yield Item("A lemma failed under enumeration.", "enumeration")
        if not all(analysis["eta"]["holds"].values()):
            yield Item("η exceeded Lemma 6 or Lemma 7.", "eta")
        for run in (*analysis["settings"], *analysis["small"]):
            if not run["passed"]:
                yield Item(f"A bound failed: {run['title']}.", "bounds")


def experiments_tally(study: Data) -> str:
    counts = Counter(claim["verdict"] for claim in study["paper"] + study["slides"])
    verdicts = ", ".join(f"{count} “{verdict}”" for verdict, count in counts.most_common())
    return f"{counted(counts.total(), 'empirical statement')}, judged by simulation: {verdicts}."


def _repairs(errata: Sequence[Card]) -> str:
    """A repair counts only if it holds, and then by its best verdict."""
    found = [{repair.verdict for repair in card.repaired_by} & {"proved", "tested"} for card in errata]
    counts = Counter(min(verdicts) for verdicts in found if verdicts)
    if not counts:
        return ""
    how = " and ".join(f"{counts[verdict]:,} {verdict}" for verdict in sorted(counts))
    return f" Repairs: {how}" + (
        "." if counts.total() == len(errata) else "; the others have none that holds."
    )


def findings(report: Report, cards: Sequence[Card]) -> Findings:
    wrong = _items(cards, "refuted", "undefined")
    fault = "False or undefined at an exact instance." + _repairs([card for card in cards if card.is_wrong])
    loose, slack = (
        list(_loose_claims(cards)),
        "The sides stayed apart in the search, trivial instances aside.",
    )
    if report.analysis:
        run = report.analysis["settings"][0]
        loose = [*_loose_bounds(run), *loose]
        slack = f"Ratios are on one matrix, with {run['erasures']} and Δ = {shown(run['Delta'])}."
    panels = [
        Panel("wrong", "Wrong", fault, wrong),
        Panel("proved", "Proved", "For all sizes and values.", _items(cards, "proved")),
        Panel("tested", "Only tested", "No counterexample found, and no proof.", _items(cards, "tested")),
        Panel("loose", "Loose", f"Evidence, not proof. {slack}", loose),
    ]
    if undecided := _items(cards, "vacuous", "unchecked"):
        panels.append(Panel("undecided", "Not decided", "Vacuous, or too large to check.", undecided))
    verdicts = tally(report.verification.claims)
    if report.analysis and not report.analysis["passed"]:
        verdicts = f"{verdicts.partition('. ')[0]}. A numerical check did not pass."
    return Findings(
        verdicts,
        list(_alarms(report, cards)),
        panels,
        experiments_tally(report.experiments) if report.experiments else "",
    )
