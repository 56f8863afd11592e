"""The report as Markdown with TeX mathematics. One text file holds no figures; their tables remain."""

import re
from collections.abc import Iterable, Iterator

from proofs_check.report.blocks import Block, Fold, Formula, Heading, Table
from proofs_check.report.building import Report
from proofs_check.report.cards import MEANINGS, Card, Counterexample, Link, Note, make_cards, quoted
from proofs_check.report.findings import Item, by_prominence, findings
from proofs_check.report.sections import sections
from proofs_check.verifying.terminal import printable

_MARKUP = re.compile(r"[\\`*_\[\]<>|$&#~@]|:(?=//)|(?<=www)\.|^[-+=]|(?<=\d)[.)](?= )")


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text).strip())


def _sentence(sentence: str) -> str:
    parts = enumerate(quoted(printable(sentence).strip()))
    return "".join(f"`{part}`" if place % 2 else _MARKUP.sub(r"\\\g<0>", part) for place, part in parts)


def _code(code: str, language: str = "text") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code.rstrip()}\n{fence}"


def _inline(formulas: Iterable[str]) -> str:
    return "; ".join(f"${formula.strip()}$" for formula in formulas)


def _table(head: list[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [map(_text, head), ["---"] * len(head), *(map(_text, row) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _heading(level: int, title: str, anchor: str) -> str:
    return f'<a id="{anchor}"></a>\n\n{"#" * level} {_text(title)}'


def _links(links: Iterable[Link]) -> str:
    return ", ".join(f"[{_text(name)}](#{card.anchor})" if card else _text(name) for name, card, _ in links)


def _items(items: list[Item]) -> str:
    return "\n".join(f"- [{_text(item.text)}](#{item.anchor})" for item in items)


def _notes(notes: Iterable[Note]) -> Iterator[str]:
    for note in notes:
        yield f"*{_text(note.label)}:* {_sentence(note.text)}"
        yield "\n".join(f"{place}. {_sentence(line)}" for place, line in enumerate(note.lines, 1))
        yield note.code and _code(note.code)


def _statement(card: Card) -> Iterator[str]:
    yield " ".join(f"{lead} {_inline(formulas)}" for lead, formulas in card.context.clauses)
    first, *steps = card.chain
    chain = " \\\\\n& ".join(steps)
    aligned = f"\\begin{{aligned}}\n& {first} \\\\\n& {chain}\n\\end{{aligned}}"
    yield f"$$\n{aligned if len(steps) > 1 else f'{first} {chain}'}\n$$"


def _counterexample(found: Counterexample) -> Iterator[str]:
    where = f", {found.part.label.lower()}" * bool(found.part.label)
    yield f"**Counterexample{where}.** {_inline(found.values)}".rstrip()
    yield _code(found.witness.example)
    if said := [f"- {name}: {_text(side)}" for name, _, side in found.sides]:
        yield "\n".join(said)
    yield _sentence(found.witness.note)
    if correction := found.correction:
        yield _table(["term", "coefficient on the left", "on the right"], correction.differences)
        yield "It would be true with this right side:"
        yield _code(correction.right_side)


def _card(card: Card) -> Iterator[str]:
    yield _heading(3, card.name, card.anchor)
    yield f"**{card.verdict}** · {_text(card.claim.id)} · {_text(card.place)}"
    if card.surprise:
        yield f"**Did not pass.** {_text(card.surprise)}"
    if card.claim.source:
        yield from ("Source:", _code(card.claim.source, "latex"), "Read as:")
    yield from _statement(card)
    if card.counterexample:
        yield from _counterexample(card.counterexample)
    yield _text(card.scope)
    for repair in card.repaired_by:
        yield f"**Repair, {repair.verdict}:** [{_text(repair.name)}](#{repair.anchor})"
        yield from _statement(repair)
    for lead, links in (
        ("Repairs", card.repairs),
        ("Rests on", [link for link in card.cites if link.used]),
        ("Cites", [link for link in card.cites if not link.used]),
        ("Cited by", card.cited_by),
    ):
        if links:
            yield f"{lead} {_links(links)}."
    for part in card.parts:
        if part.label:
            most = part.label == f"Step {card.finding.loses_most}"
            yield f"**{part.label}: {part.result.verdict}.**" + " It lost the most, on average." * most
        if part is not card.deciding or not card.is_wrong:
            yield from _notes(part.notes)
    if card.needed:
        yield from ("**Which hypotheses it needs.**", *_notes(card.needed))
    yield from map(_text, card.finding.remarks)


def _blocks(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        match block:
            case str():
                yield _text(block)
            case Heading(anchor, title, tag):
                yield _heading(3, title + f" ({tag})" * bool(tag), anchor)
            case Formula(latex):
                yield f"$$\n{latex}\n$$"
            case Table(caption, head, rows):
                yield from (_text(caption), _table(head, rows))
            case Fold(title, inner, verdict, remark):
                yield f"#### {_text(title)}"
                yield f"**{verdict.capitalize()}.** {_text(remark)}".rstrip() * bool(verdict)
                yield from _blocks(inner)
            case _:
                yield f"*Figure, in the HTML report: {_text(block.caption)}*"


def _paragraphs(report: Report) -> Iterator[str]:
    setting, cards = make_cards(report.verification)
    found = findings(report, cards)
    yield from (f"# {_text(report.title)}", _text(found.tally), *map(_text, report.remarks))
    if found.alarms:
        yield from ("## Did not pass", _items(found.alarms))
    yield "## Findings"
    for panel in found.panels:
        yield f"### {panel.title} ({len(panel.items):,})"
        yield from (_text(panel.gloss), _items(panel.items)) if panel.items else ["None."]
    yield _text(found.experiments)
    if setting:
        yield "## Setting"
        yield f"Every claim is for all {_inline(setting.givens)}" * bool(setting.givens)
        yield f"Every claim assumes {_inline(setting.hypotheses)}" * bool(setting.hypotheses)
        yield " ".join(_text(f"{law} is {meaning}.") for law, meaning in setting.laws.items())
        for file, definitions in setting.definitions.items():
            yield f"Defined in {_text(file)}:"
            yield "\n".join(f"- {_inline(definition.lines)}" for definition in definitions)
        for item in setting.readings:
            yield _text(f"Source, {item.position.file}:{item.position.line}:")
            yield from (_code(item.source, "latex"), "Read as:", _code(item.text))
    errata, others = by_prominence(c for c in cards if c.is_wrong), [c for c in cards if not c.is_wrong]
    for title, chosen in (
        ("What is wrong", errata),
        ("The other claims" if errata else "The claims", others),
    ):
        yield f"## {title}" * bool(chosen)
        yield from (paragraph for card in chosen for paragraph in _card(card))
    for section in sections(report):
        yield from (_heading(2, section.title, section.anchor), *_blocks(section.blocks))
    yield from ("## Reproduce this report", _code(report.command, "sh"))
    yield _text(", ".join(map(" ".join, report.versions.items())))
    if report.digests:
        yield _table(["file", "SHA-256 of its text"], report.digests.items())
    yield _table(["verdict", "meaning"], MEANINGS.items())


def markdown(report: Report) -> str:
    return "\n\n".join(filter(None, _paragraphs(report))) + "\n"
