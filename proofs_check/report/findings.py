"""The first screen, which is also the terminal's summary: what is wrong, proved, only tested and loose."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from proofs_check.analysis.text import SLACK_NAMES, shown
from proofs_check.report.blocks import curve, times
from proofs_check.report.building import Data, Report
from proofs_check.report.cards import Card
from proofs_check.verifying.wording import counted, tally

_RESULT = re.compile(r"(Theorem)\b|(Lemma|Proposition|Corollary)\b")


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


def _prominence(card: Card) -> tuple[int, int, int]:
    """Titled theorems go first, then lemmas, each before the variants that lengthen its ID."""
    match = _RESULT.match(card.claim.title)
    if match is None:
        return 3, 0, 0
    number = re.search(r"\d{1,9}", card.claim.title)
    return match.lastindex or 0, len(re.split(r"[-_.:]", card.claim.id)), int(number[0]) if number else 0


def _items(cards: Sequence[Card], *verdicts: str) -> list[Item]:
    chosen = sorted((card for card in cards if card.verdict in verdicts), key=_prominence)
    return [Item(card.name, card.anchor, card) for card in chosen]


def _loose_claims(cards: Sequence[Card]) -> Iterator[Item]:
    gaps = {card: t.gap for card in cards if card.is_loose and (t := card.finding.ends.tightness)}
    for card in sorted(gaps, key=gaps.__getitem__, reverse=True):
        yield Item(f"{card.name}: a gap of {100 * gaps[card]:.3g}% at the closest", card.anchor, card)


def _loose_bounds(run: Data) -> Iterator[Item]:
    t = run["steps"]
    for number in (1, 2):
        if run[f"lemma{number}_flag"][t] == "loose":
            ratio = curve(run, f"lemma{number}_ratio", t, 3)
            yield Item(f"Lemma {number} is {ratio}× the exact moment at t = {t}", "bounds")
    if (slack := run["slack"]) and (slack["total"][t] or 0) >= 2:
        worst = sorted(SLACK_NAMES, key=lambda key: -slack[key][t])[:2]
        causes = " and ".join(f"{SLACK_NAMES[key]} ({times(slack[key][t])})" for key in worst)
        yield Item(f"(39) is {times(slack['total'][t])} the variance, most of it lost in {causes}", "slack")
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
    verdicts = "; ".join(f"{verdict}: {count}" for verdict, count in counts.most_common())
    return f"{counted(counts.total(), 'empirical statement')}, judged by simulation. {verdicts.capitalize()}."


def findings(report: Report, cards: Sequence[Card]) -> Findings:
    wrong = _items(cards, "refuted", "undefined")
    mended = sum(
        any(repair.verdict in ("proved", "tested") for repair in card.repaired_by)
        for card in cards
        if card.is_wrong
    )
    fault = "False or without a value at an exact instance."
    fault += f" {'All' if mended == len(wrong) > 1 else mended} repaired below." * bool(mended)
    loose, slack = list(_loose_claims(cards)), "Inequalities whose sides the search never brought together."
    if report.analysis:
        run = report.analysis["settings"][0]
        loose = [*_loose_bounds(run), *loose]
        slack = f"With {run['erasures']} and Δ = {shown(run['Delta'])}, and in the search."
    panels = [
        Panel("wrong", "Wrong", fault, wrong),
        Panel("proved", "Proved", "For all sizes and values.", _items(cards, "proved")),
        Panel("tested", "Only tested", "No counterexample found, and no proof.", _items(cards, "tested")),
        Panel("loose", "Loose", f"{slack} Evidence, not proof.", loose),
    ]
    if undecided := _items(cards, "vacuous", "unchecked"):
        panels.append(Panel("undecided", "Not decided", "Vacuous, or too large to check.", undecided))
    return Findings(
        tally(report.verification.claims),
        list(_alarms(report, cards)),
        panels,
        experiments_tally(report.experiments) if report.experiments else "",
    )
