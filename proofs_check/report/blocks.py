"""The pieces that the numerical sections are made of, so that HTML and Markdown say the same."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from proofs_check.analysis.text import from_log, shown
from proofs_check.report.building import Data

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Heading(NamedTuple):
    anchor: str
    title: str
    tag: str = ""


class Formula(NamedTuple):
    latex: str


class Table(NamedTuple):
    caption: str
    head: list[str]  # An empty one extends the one before.
    rows: list[list[str]]


class Plot(NamedTuple):
    caption: str
    figure: Figure


class Fold(NamedTuple):
    """Detail that a reader opens. Its title, verdict and remark are always seen."""

    title: str
    blocks: list[Block]
    verdict: str = ""
    remark: str = ""


# A string is a paragraph.
Block = str | Heading | Formula | Table | Plot | Fold


class Section(NamedTuple):
    anchor: str
    label: str  # One word, for the menu.
    title: str
    blocks: list[Block]


def curve(data: Data, key: str, t: int, digits: int = 4) -> str:
    return from_log(data[key][t], data[f"log10_{key}"][t], digits)


def times(factor: float | None) -> str:
    return "-" if factor is None else f"{shown(factor, 3)}×"


def holds(outcome: bool | None) -> str:
    return {True: "holds", False: "fails", None: "not decided"}[outcome]
