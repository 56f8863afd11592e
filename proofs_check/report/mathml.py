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
_LONG = 40  # Symbols. A bracket that holds more may be broken inside.
_MOST_COMPARED = 600


def _parse(latex: str) -> Element:
    root = convert_to_element(latex)[0]
    for node in root.iter():
        # The converter leaves character references in the text.
        node.text = unescape(node.text or "")
        if node.tag == "mo" and node.text.isalpha() and len(node.text) > 1:
            node.attrib |= {"lspace": "0.12em", "rspace": "0.05em"}
        elif node.text in ("⊤", "⊥", "⟂", "*", "∗", "†", "/", "|", "‖") and not node.get("fence"):
            node.tag, node.attrib = "mi", {"mathvariant": "normal"}
            node.text = node.text.replace("*", "∗")
        elif node.tag == "mover":
            node.set("accent", "true")
    for row in root.iter():
        for before, node in zip([None, *row], row, strict=False):
            if node.text == "−" and before is not None and before.tag == "mo" and before.text not in _CLOSING:
                node.attrib |= {} if before.get("form") == "postfix" else {"lspace": "0", "rspace": "0"}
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
    """A piece starts at a sign or a word. Inside brackets, that is only once the piece is long."""
    piece, depth, length = list[Element](), 0, 0
    for node in _flattened(root):
        sign = node.text in _BREAKS and "lspace" not in node.attrib
        if piece and (sign or node.tag == "mtext") and (depth <= 0 or length > _LONG // 3):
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
        for change, start, stop, _, _ in matcher.get_opcodes() if matcher.ratio() >= 0.7 else ():
            for node in ours[start:stop] if change != "equal" else ():
                node.set("class", "changed")
    return list(map(_written, roots))
