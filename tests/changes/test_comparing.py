import re

import pytest
from markdown_it import MarkdownIt

from proofs_check import diff

LOW = {"effort": 0.02, "jobs": 1}
HEAD = "given x, y : real where 0 <= x <= 1\n"


@pytest.mark.parametrize(
    ("old", "new", "relation"),
    [
        ("x^2 <= 1", "x^2 <= x", "stronger"),
        ("x^2 <= x", "1 >= x^2", "weaker"),
        ("x^2 <= 1", "x <= 1", "stronger"),
        ("x^2 <= 2*x", "x^2 <= x + x", "equivalent"),
        ("x^2 <= x", "x^2 <= x*1 <= x", "equivalent"),
        ("x^2 <= x + 1", "x^2 - x <= 1", "equivalent"),
        ("0 <= x", "0 <= 1 - x", "incomparable"),
        ("x^2 <= 3", "x <= 2", "stronger"),
        ("x <= 2", "x < 2", "stronger"),
        ("x < 3", "x <= 2", "stronger"),
        ("x^2 < 1", "x^2 <= x", "incomparable"),
        ("x + x = 2*x", "2*x >= x + x", "weaker"),
        ("x^2 <= x", "2*x^2 <= 2*x", None),
        ("x^2 <= x", "x^2 >= x", None),
        ("x + x = 2*x", "x + x = 3*x", None),
        ("x <= 1", "x <= 1/x", None),
        ("x <= 2", "x <= 1\n  assume x < 1/2", None),
    ],
)
def test_bounds_are_ranked(old, new, relation):
    change = diff(*(f"{HEAD}claim c\n  show {chain}\n" for chain in (old, new)), **LOW)["c"]
    assert (change.change, change.bound) == ("changed", relation)
    assert bool(change.strength.reason) == (relation is None)


MASK = """
given n, m : integer where n >= 1, 0 <= m <= n
random P ~ subset(n, m)
let p = m/n
let rate = (1 + p)/2
claim bound
  show E[P] = p*I <= rate*I
claim user
  show 2*E[P] <= 2*I by bound
claim indirect
  show E[P] <= 2*I by user
"""


def test_a_let_is_compared_with_its_earlier_self():
    looser = diff(MASK, MASK.replace("(1 + p)/2", "(2 + p)/3"), **LOW)
    assert looser and looser["bound"].bound == "weaker"
    assert looser["bound"].strength.looser_at and not looser["bound"].strength.tighter_at
    assert [change.change for change in looser] == ["changed", "unchanged", "unchanged"]

    broken = diff(MASK, MASK.replace("(1 + p)/2", "p^2"), **LOW)
    data = broken.to_json()["claims"][0]
    assert not broken
    assert (data["after"], data["step"], data["bound"]) == ("refuted", 2, "stronger")
    assert 0 < int(data["instance"]["m"]) < int(data["instance"]["n"])
    assert [(cause["name"], cause["steps"]) for cause in data["causes"]] == [("rate", (2,))]
    assert data["cited_by"] == ["user", "indirect"]
    assert "it cites bound" in broken["user"].notes[0]

    assert diff(MASK, MASK.replace("subset(n, m)", "bernoulli(n, m/n)"), **LOW)["bound"].bound is None


def test_a_ranking_is_proved_only_if_its_comparison_is():
    # True, by a theorem that no rule of the prover knows.
    text = "given n : integer where n >= 1\nclaim c\n  show 0 <= %s\n"
    change = diff(text % "pi^2/6", text % "sum(1/k^2 for k in 1..n)", **LOW)["c"]
    assert (change.bound, change.strength.proved) == ("stronger", False)


def test_only_a_claim_that_stops_passing_fails_the_comparison():
    old = HEAD + "claim a\n  show x <= 1\nclaim b\n  show x < 1\n  expect refuted\n"
    result = diff(old, old.replace("claim a", "claim z") + "claim new\n  show x > 1\n", **LOW)
    assert result.passed and "1 does not pass" in repr(result)
    kinds = [(change.id, change.change) for change in result]
    assert kinds == [("a", "removed"), ("z", "added"), ("b", "unchanged"), ("new", "added")]
    assert "removed a" in result["z"].notes[0]
    result = diff(old, old.replace("  expect refuted\n", ""), **LOW)
    assert not result.passed and result["b"].change == "unchanged"


def test_a_hypothesis_on_another_given_counts_once_it_empties_the_claim():
    old = HEAD + "given k : integer where k > 0\nclaim c\n  show x <= 1\n"
    change = diff(old, old.replace("k > 0", "k > 0, k < 0"), **LOW)["c"]
    assert (change.change, change.after, change.causes[0].after) == ("changed", "vacuous", "k < 0")


def test_titles_stay_text_in_markdown_and_html():
    title = "<b>x</b> ``` [a](b) | *y* \x1b[2J"
    old = f'{HEAD}claim a_b_ "{title}"\n  show x <= 1\n'
    result = diff(old, old.replace("show x", "show 2*x"), **LOW)
    html = MarkdownIt().enable("table").render(result.to_markdown())
    assert not {"b", "a", "em"} & set(re.findall(r"<(\w+)", html))
    assert html.count("<td>") == 5 and "example x = 1" in html and "\x1b" not in html
    assert "<b>x" not in result._repr_html_() and "<math" in result._repr_html_()


def test_an_inserted_display_does_not_hide_a_broken_one_without_a_label():
    def manuscript(*displays):
        return f"%: {HEAD}" + "".join(f"%: check\n$${display}$$\n" for display in displays)

    found = diff(manuscript(r"x \le 1"), manuscript(r"x \ge 0", r"x \le 1/2"), latex=True, **LOW)
    assert [(change.change, change.latest.verdict) for change in found.claims] == [
        ("added", "proved"),
        ("changed", "refuted"),
    ]
    assert not found.passed
