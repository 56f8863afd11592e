"""What counts as a change, and what is named as its cause. Nothing here is searched."""

import pytest

from proofs_check.changes.matching import matched
from proofs_check.changes.meaning import Meaning, causes
from proofs_check.loading import load_text

BASE = """
given n, m : integer where n >= 2, 0 <= m <= n
given x : vector(n)
given c : real where c > 0
random P ~ subset(n, m)
let unused = 7
let p = m/n
let square(z) = z'*z
let w[0] = 1
let w[t] = p*w[t-1]
claim helper
  show p <= 1
claim main "A title"
  show E[square(P*x)]
     = w[1]*sum(x[i]^2 for i in 1..n)
    <= square(x)
"""


def versions(*replacements):
    edited = BASE
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in edited
        edited = edited.replace(old, new)
    return [Meaning(load_text(text).claims[-1]) for text in (BASE, edited)]


@pytest.mark.parametrize(
    "edit",
    [
        ("let p = m/n", "# A comment\n\nlet  p = (m) / n  # and another"),
        ("A title", "Another"),
        ("<= square(x)", "≤ square(x) by helper"),
        ("<= square(x)", "<= x'*x"),
        ("unused = 7", "unused = 8"),
        ("x[i]^2 for i", "x[k]^2 for k"),
        ("w[t] = p*w[t-1]", "w[s] = p*w[s-1]"),
        ("let w[0] = 1\n", "", "claim helper", "let w[0] = 1\nclaim helper"),
        ("n >= 2, 0 <= m <= n", "0 <= m, m <= n\nassume n >= 2"),
        ("c > 0", "c > 1"),
        ("given x :", "given y, x :"),
        ("  show E", "  example n = 3\n  show E"),
    ],
)
def test_cosmetic_edits_change_nothing(edit):
    old, new = versions(*edit)
    assert old.key == new.key


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (("p = m/n", "p = m/(n + 1)"), ("let", "p", "let p = m/n", "let p = m/(n + 1)", (1, 2))),
        (("w[0] = 1", "w[1] = 1"), ("let", "w")),
        (("= z'*z", "= 2*z'*z"), ("let", "square", "let square(z) = z'*z", "let square(z) = 2*z'*z")),
        (("subset(n, m)", "bernoulli(n, m/n)"), ("law", "P", "random P ~ subset(n, m)")),
        (("vector(n)", "unit(n)"), ("given", "x", "given x : vector(n)", "given x : unit(n)")),
        (("n >= 2", "n >= 1"), ("hypothesis", "", "n >= 2", "n >= 1")),
        (("n >= 2, ", ""), ("hypothesis", "", "n >= 2", None)),
        (("c > 0", "c > 0, n < 9"), ("hypothesis", "", None, "n < 9")),
        (("given c", "given y : vector(n - 3)\ngiven c"), ("given", "y", None)),
        (("<= square", "< square"), ("chain", "")),
    ],
)
def test_a_change_names_its_one_cause(edit, expected):
    old, new = versions(*edit)
    assert old.key != new.key
    [cause] = causes(old, new)
    assert (cause.kind, cause.name, cause.before, cause.after, cause.steps)[: len(expected)] == expected


def test_swapped_indices_are_a_change():
    text = "given A : matrix(2, 2)\nclaim c\n  show sum(sum(A[%s] for i in 1..j) for j in 1..2) = 0"
    old, new = (Meaning(load_text(text % order).claims[0]) for order in ("i, j", "j, i"))
    assert old.key != new.key


def test_unlabelled_displays_are_matched_by_content():
    def displays(lines, *bodies):
        text = "%: given x : real\n" + "\n" * lines + "".join(f"%: check\n\\[ {b} \\]\n" for b in bodies)
        return [Meaning(claim) for claim in load_text(text, "paper.tex").claims]

    old = displays(0, "x^2 \\ge 0", "x \\le x + 1", "x = x")
    new = displays(2, "x^4 \\ge 0", "x^2 \\ge 0", "x \\le x + 2", "x = x")
    assert old[2].claim.id == new[1].claim.id
    assert matched(old, new) == [(None, new[0]), *zip(old, new[1:], strict=True)]
