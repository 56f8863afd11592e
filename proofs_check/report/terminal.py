"""The report's findings as lines of plain text."""

import textwrap
from collections.abc import Iterator

from proofs_check.report.building import Report
from proofs_check.report.cards import make_cards
from proofs_check.report.findings import Panel, findings
from proofs_check.verifying.terminal import describe, printable

_MOST_LINES = 30  # Of one list.
_MOST_FAILURES = 10


def _panel(panel: Panel) -> Iterator[str]:
    yield f"{panel.title} ({len(panel.items):,}). {panel.gloss}"
    if panel.key in ("proved", "tested"):
        shown = [item.card.claim.id for item in panel.items[: 3 * _MOST_LINES] if item.card]
        yield from (f"  {line}" for line in textwrap.wrap(", ".join(shown), 108, break_on_hyphens=False))
    else:
        shown = [
            f"  {card.verdict:<9}  {card.claim.id}  {text.removeprefix(card.claim.id).lstrip(': ')}".rstrip()
            if card
            else f"  {text}"
            for text, _, card in panel.items[:_MOST_LINES]
        ]
        yield from shown
    if more := len(panel.items) - len(shown):
        yield f"  and {more:,} more"


def summary(report: Report) -> str:
    found = findings(report, make_cards(report.verification)[1])
    lines = [report.title]
    for panel in found.panels:
        lines += ["", *_panel(panel)] if panel.items else []
    if report.experiments:
        lines += ["", found.experiments]
        for claim in report.experiments["paper"] + report.experiments["slides"]:
            if claim["verdict"].startswith("not reproduced"):
                lines.append(f"  {claim['verdict']}  {claim['source']}: {claim['statement']}")
    if found.alarms:
        lines += ["", f"Did not pass ({len(found.alarms):,})."]
        for text, _, card in found.alarms[:_MOST_FAILURES]:
            lines += [f"  {line}" for line in (describe(card.checked) if card else text).split("\n")]
        if len(found.alarms) > _MOST_FAILURES:
            lines.append(f"  and {len(found.alarms) - _MOST_FAILURES:,} more")
    return "\n".join(map(printable, [*lines, "", *report.remarks, found.tally]))
