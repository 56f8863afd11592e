"""LaTeX to MathML, which a browser sets without scripts. Browsers break no lines in it, so we do."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from html import escape, unescape
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

_BREAKS = set("+−=≠≤≥<>≈⪯⪰≺≻∼")
_OPENING, _CLOSING = set("([⌊⌈"), set(")]⌋⌉")
_UNSPACED = set("⊤⊥⟂∗†/|‖")
_BARS, _ACCENTS = set("¯―"), set("¯―^~")
_LONG = 40  # Symbols. A bracket that holds more may be broken inside.
_SHORT = 5
_MOST_COMPARED = 600


def _tidy(node: Element, before: Element | None, in_script: bool) -> None:
    """Gives the converter's output the spacing of TeX, and turns its character references into text."""
    text = node.text = unescape(node.text or "").replace("*", "∗")
    if node.tag == "mi" and text in ("⪯", "⪰", "~"):
        node.tag, node.text = "mo", text.replace("~", "∼")
    if node.tag == "mo" and text.isalpha():
        node.attrib |= {"lspace": "0.12em", "rspace": "0.05em"}
    elif text in _UNSPACED and node.get("fence") != "true":
        node.tag, node.attrib = "mi", {"mathvariant": "normal"}
    elif node.tag == "mo":
        after_operator = before is not None and before.tag == "mo" and before.text not in _CLOSING
        if in_script or (text == "−" and after_operator):
            node.attrib |= {"lspace": "0", "rspace": "0"}
    elif node.get("mathvariant") == "bold" and text == "1":
        node.text = "𝟏"
    for place, child in enumerate(node):
        script = in_script or (place > 0 and node.tag.startswith("msu"))
        _tidy(child, node[place - 1] if place else None, script)
    if node.tag == "mover" and node[1].text in _ACCENTS:
        # A font's bar is too faint beside a letter, and it often is all that tells two symbols apart.
        node.attrib = {"class": "bar"} if node[1].text in _BARS else {"accent": "true"}


def _parse(latex: str) -> Element:
    root = convert_to_element(latex)[0]
    _tidy(root, None, False)
    return root


def _symbols(root: Element) -> list[Element]:
    return [node for node in root.iter() if node.text]


def _markup(node: Element) -> str:
    attributes = "".join(f' {name}="{escape(value)}"' for name, value in node.items())
    return f"<{node.tag}{attributes}>{escape(node.text or '')}{''.join(map(_markup, node))}</{node.tag}>"


def _flattened(row: Element) -> Iterator[Element]:
    """The row's parts, with each long bracket opened up; its two ends then have a fixed height."""
    for node in row:
        if node.tag == "mrow" and len(_symbols(node)) > _LONG:
            yield from _flattened(node)
            continue
        if node.get("fence") == "true":
            node.attrib |= {"minsize": "2.2em", "maxsize": "2.2em"}
        yield node


def _pieces(root: Element) -> Iterator[list[Element]]:
    """A piece starts at a sign or a word. A sum is not cut short, and still less a bracket."""
    piece, depth, length = list[Element](), 0, 0
    for node in _flattened(root):
        sign = node.text in _BREAKS and "lspace" not in node.attrib
        least = _LONG // 3 if depth > 0 else _SHORT if node.text in ("+", "−") else 1
        if (sign or node.tag == "mtext") and length >= least:
            yield piece
            piece, length = [], 0
        if sign and not piece and node is not root[0]:
            node.set("form", "infix")
        piece.append(node)
        length += len(_symbols(node))
        last = node[0] if node.tag.startswith("msu") else node
        depth += (node.text in _OPENING) - (last.text in _CLOSING)
    yield piece


def _written(root: Element) -> Markup:
    rows = ("".join(map(_markup, piece)) for piece in _pieces(root))
    return Markup("<wbr>".join(f'<math displaystyle="true">{row}</math>' for row in rows))


@lru_cache(maxsize=4096)
def mathml(latex: str) -> Markup:
    return _written(_parse(latex))


def compared(lines: list[str], others: list[str]) -> list[Markup]:
    """The lines, with what the others lack marked; nothing is, unless the two are mostly alike."""
    roots = list(map(_parse, lines))
    ours = [node for root in roots for node in _symbols(root)]
    theirs = [node.text for line in others for node in _symbols(_parse(line))]
    if max(len(ours), len(theirs)) <= _MOST_COMPARED:
        matcher = SequenceMatcher(None, [node.text for node in ours], theirs, autojunk=False)
        accented = {node[1]: node for root in roots for node in root.iter("mover")}
        for change, start, stop, _, _ in matcher.get_opcodes() if matcher.ratio() >= 0.85 else ():
            for node in ours[start:stop] if change != "equal" else ():
                marked = accented.get(node, node)
                marked.set("class", f"{marked.get('class', '')} changed".strip())
    return list(map(_written, roots))
