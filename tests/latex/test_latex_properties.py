"""Random trees read back from varied spellings, and damaged manuscripts that are read or refused."""

import random
import re
from pathlib import Path

import pytest

from proofs_check.errors import BadInput
from proofs_check.language.typeset import chain_latex
from proofs_check.loading import load, load_text

SETTING = """given n, t : integer
given alpha, b, omega_1 : real
given A, Bbar : matrix(n, n)
given x, yhat : vector(n)
random P[t] ~ signs(n)
let z[s] = P[s]*x
"""
HEAD = r"\newcommand{\T}{^\top}\def\nrm#1{\left\lVert#1\right\rVert}\DeclareMathOperator{\tr}{tr}" + "\n"
HEAD += "".join(f"%: {line}\n" for line in SETTING.splitlines())
BRACKETS = ["(@)", r"\left(@\right)", r"\bigl[@\bigr]", r"\Big\{@\Big\}"]
TRANSPOSES = [r"^\top ", "^T ", r"^{\intercal}", r"^{\mathsf{T}}", r"\T "]
MEANS = [r"\mathbb{E}[@]", r"\mathbb E\left[@\right]", r"\mathbf{E}\big[@\big]", r"\operatorname{E}\{@\}"]
SUM, PRODUCT, POWER, ATOM = range(4)
TRIALS = 1500
LEAVES = {
    "scalar": {"alpha": [r"\alpha ", "α"], "b": ["b", "{b}"], "omega_1": [r"\omega_1 ", r"{\omega}_{1}"]},
    "vector": {
        "x": ["x", r"\mathbf{x}", r"{\bm x}"],
        "yhat": [r"\hat y", r"\widehat{\mathbf{y}}", r"\boldsymbol{\hat{y}}"],
        "z[t-1]": ["z_{t-1}", "z^{(t-1)}", r"\mathbf{z}^{\left(t - 1\right)}"],
    },
    "matrix": {"A": ["A", r"\mathbf A"], "Bbar": [r"\bar{B}", r"\overline B"], "P[t]": ["P_t ", "P^{(t)}"]},
}


class Speller:
    """Makes one random expression twice: in the claims language, fully bracketed, and in LaTeX."""

    def __init__(self, seed):
        self.pick = random.Random(seed).choice

    def around(self, forms, inner):
        return self.pick(forms).replace("@", inner)

    def at(self, kind, depth, level):
        plain, tex, binding = self.make(kind, depth)
        return f"({plain})", self.around(BRACKETS, tex) if binding < level else tex

    def make(self, kind, depth):
        if depth == 0:
            name = self.pick(list(LEAVES[kind]))
            return name, self.pick(LEAVES[kind][name]), POWER if "[" in name else ATOM
        rules = [self.add, self.multiply, self.multiply, self.divide, self.mean, self.fold]
        rules += {"scalar": [self.power, self.reduce, self.reduce], "vector": [], "matrix": [self.flip] * 2}[
            kind
        ]
        return self.pick(rules)(kind, self.pick(range(depth)))

    def add(self, kind, depth):
        (a, left), (b, right), sign = (
            self.at(kind, depth, SUM),
            self.at(kind, depth, PRODUCT),
            self.pick("+-"),
        )
        return f"{a} {sign} {b}", left + self.pick(["", " ", r"\;"]) + sign + right, SUM

    def multiply(self, kind, depth):
        first = "scalar" if kind == "scalar" else self.pick(["scalar", "matrix"])
        (a, left), (b, right) = self.at(first, depth, PRODUCT), self.at(kind, depth, POWER)
        return f"{a}*{b}", left + self.pick([" ", r"\,", r"\cdot ", r"\times "]) + right, PRODUCT

    def divide(self, kind, depth):
        (a, above), (b, below) = self.at(kind, depth, SUM), self.at("scalar", depth, SUM)
        form = self.pick([r"\frac{%s}{%s}", r"\dfrac{%s} {%s}", r"{%s \over %s}"])
        return f"{a}/{b}", form % (above, below), POWER

    def mean(self, kind, depth):
        a, body = self.at(kind, depth, SUM)
        bar = self.pick(["", r"\mid ", "|", r"\,\big|\,"])
        level = POWER if " - " in a else ATOM  # A power of E[a - b] is read only with brackets.
        return f"E[{a}{' | P[1]' if bar else ''}]", self.around(MEANS, body + (bar and bar + "P_1")), level

    def fold(self, kind, depth):
        a, body = self.at(kind, depth, PRODUCT)
        limits = self.pick(["_{k=1}^n ", r"\limits^{n}_{k = 1}", r"_{1 \le k \leq n}", r"_{k \in [n]}"])
        return f"sum({a} for k in 1..n)", self.around(BRACKETS, rf"\sum{limits}{body}"), ATOM

    def power(self, kind, depth):
        a, base = self.at(kind, depth, ATOM)
        plain, tex = self.pick([("2", "^2 "), ("2", "^{2}"), ("(2*t)", "^{2t}"), ("(-1)", "^{-1}")])
        return f"{a}^{plain}", base + tex, POWER

    def flip(self, kind, depth):
        a, base = self.at(kind, depth, ATOM)
        return f"{a}'", base + self.pick(TRANSPOSES), POWER

    def reduce(self, _, depth):
        kind, plain, forms, level = self.pick(
            [
                ("vector", "norm(@)", [r"\nrm{@}", r"\lVert @\rVert_2 ", r"\bigl\|@\bigr\|"], SUM),
                ("vector", "x'*@", [r"\langle x, @\rangle ", r"\left<x, @\right>"], SUM),
                ("matrix", "tr(@)", [r"\tr(@)", r"\mathrm{Tr}\left[@\right]"], SUM),
                ("matrix", "fro(@)", [r"\nrm{@}_F ", r"\lVert @\rVert_{\mathrm{F}}"], SUM),
                ("matrix", "@[t, n]", ["@_{tn}", "@_{t,n}"], ATOM),
                ("scalar", "abs(@)", [r"\left|@\right|", r"\lvert @\rvert "], SUM),
                ("scalar", "sqrt(@)", [r"\sqrt{@}"], SUM),
            ]
        )
        a, inner = self.at(kind, depth, level)
        return plain.replace("@", a), self.around(forms, inner), POWER


def steps_of(display):
    return load_text(f"{HEAD}%: check\n\\[ {display} \\]", "random.tex").claims[0].steps


@pytest.mark.parametrize("batch", range(4))
def test_random_trees_read_back(batch):
    for seed in range(150 * batch, 150 * (batch + 1)):
        speller = Speller(seed)
        kind = speller.pick(list(LEAVES))
        (a, left), (b, right) = speller.at(kind, 6, SUM), speller.at(kind, 4, SUM)
        (claim,) = load_text(f"{SETTING}claim c\n  show {a} = {b}").claims
        assert steps_of(f"{left} = {right}") == claim.steps, (seed, left, right)


def test_no_symbol_is_dropped():
    """An unknown command, put between any two tokens of a formula, is refused."""
    for seed in range(40):
        tokens = re.findall(r"\\[a-zA-Z]+|\\.|.", Speller(seed).at("scalar", 5, SUM)[1] + " = b")
        for place in range(len(tokens) + 1):
            with pytest.raises(BadInput):
                steps_of("".join([*tokens[:place], r"\oddity ", *tokens[place:]]))


def test_typeset_chains_keep_their_symbols():
    (claim,) = load_text(
        f"{SETTING}claim c\n  show E[Bbar'*P[t]]/(b - 1) <= (n - 1)/n*b/t*omega_1*A^2"
    ).claims
    assert chain_latex(claim) == [
        r"\frac{1}{b - 1} \mathbb{E}[\bar{B}^{\top} P_t]",
        r"\preceq \frac{n - 1}{n} \frac{b}{t} \omega_1 A^2",
    ]


PIECES = [
    r"{",
    r"}",
    r"(",
    r")",
    r"[",
    r"]",
    r"_",
    r"^",
    r"'",
    r"|",
    r"\|",
    r"&",
    r"\\",
    r",",
    r".",
    r"=",
    r"-",
    r"/",
    r"$",
    r"$$",
    r"#",
    r"#1",
    r"%",
    r"\left",
    r"\right",
    r"\frac",
    r"\sum",
    r"\max",
    r"\dots",
    r"\text{",
    r"\text{if}",
    r"\quad",
    r"\in",
    r"\mid",
    r"\mathbb{E}",
    r"\mathbf{1}",
    r"\begin{cases}",
    r"\end{cases}",
    r"\begin",
    r"\end",
    r"\def",
    r"\let",
    r"\input",
    r"\over",
    r"\label",
    r"\bar",
    r"\sqrt[",
    r"\hspace",
    r"\kern",
    r"\forall",
    r"\overset",
    r"\begin{pmatrix}\end{pmatrix}",
    r"_{}",
    r"^{()}",
    r"_{,}",
    r"_{:}",
    r"0",
    r"1",
    r"²",
    r"é",
    r"T",
    r"e",
    r"I",
    r"\[",
    r"\]",
    r":=",
    r"\iffalse",
]
PIECES += ["\n%: check\n", "\n%: define\n", "\n%: notation ", "\n%:   by ", "\0", "\n\n"]


def damaged(text, rng):
    tokens = re.findall(r"\\[a-zA-Z]+|\\.|.", text, re.DOTALL)
    for _ in range(rng.randint(1, 3)):
        place = rng.randrange(len(tokens) + 1)
        tokens[place : place + rng.choice([0, 1, 1, 4])] = rng.choice(
            [[], [rng.choice(PIECES)], tokens[place - 3 : place]]
        )
    return "".join(tokens)


def test_a_damaged_manuscript_is_read_or_refused_at_a_line():
    here = Path(__file__)
    example = load([here.parents[2] / "examples" / "manuscript.tex"])[0]
    whole = Path(example.name).read_text()
    tables = here.with_name("test_latex_formulas.py").read_text()
    displays = re.findall(r"^(.*) ==> ", tables, re.MULTILINE)
    setting = re.search(r'SETTING = """(.*?)"""', tables, re.DOTALL)[1]
    head = "".join(f"%: {line}\n" for line in setting.splitlines())
    rng, outcomes = random.Random(8), set()
    for trial in range(TRIALS):
        marker, left = rng.choice([("check", ""), ("check", ""), ("define", r"u_k^{(s)} = ")])
        display = rng.choice(displays)
        display = left + display.partition("=")[0] if left else display
        text = (
            damaged(whole, rng) if trial % 8 == 0 else f"{head}%: {marker}\n\\[ {damaged(display, rng)} \\]"
        )
        try:
            outcomes.add(bool(load_text(text, "damaged.tex").claims))
        except BadInput as refusal:
            assert refusal.position.file == "damaged.tex", text
            assert 1 <= refusal.position.line <= text.count("\n") + 1, text
            outcomes.add(False)
    assert outcomes == {True, False}
