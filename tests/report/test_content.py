"""What the report says, against the data that it was made from."""

import json
import random
import re
from copy import deepcopy
from dataclasses import replace
from fractions import Fraction
from itertools import combinations
from xml.etree.ElementTree import fromstring

import pytest
from markdown_it import MarkdownIt

from proofs_check.loading import load
from proofs_check.report import render_report
from proofs_check.report.cards import make_cards
from proofs_check.report.findings import findings
from proofs_check.report.graph import groups
from proofs_check.report.instances import side_latex
from proofs_check.report.mathml import compared, mathml
from proofs_check.report.terminal import summary


def cards_of(report):
    return {card.claim.id: card for card in make_cards(report.verification)[1]}


def panels(report):
    return {panel.key: panel for panel in findings(report, make_cards(report.verification)[1]).panels}


def test_each_claim_is_in_the_panel_of_its_verdict(derivation):
    found = {key: {item.card.claim.id for item in panel.items} for key, panel in panels(derivation).items()}
    assert found == {
        "wrong": {"printed", "slip", "pole"},
        "proved": {"repaired", "markup", "generous"},
        "tested": {"transcendental"},
        "loose": {"generous"},
        "undecided": {"never"},
    }


def test_a_repair_that_fails_is_not_counted(derivation):
    assert "Repairs: 1 proved" in panels(derivation)["wrong"].gloss
    wrong = derivation.verification["printed"].finding
    claims = [replace(c, finding=wrong) if c.id == "repaired" else c for c in derivation.verification.claims]
    broken = replace(derivation, verification=replace(derivation.verification, claims=tuple(claims)))
    assert "Repairs" not in panels(broken)["wrong"].gloss


def test_looseness_follows_the_runs_numbers(with_numbers):
    run = with_numbers.analysis["settings"][0]
    ratio = run["lemma2_bound"][12] / run["EW2"][12]
    assert f"Lemma 2 is {ratio:.3g}× the exact moment at t = 12" in summary(with_numbers)
    analysis = deepcopy(with_numbers.analysis)
    analysis["settings"][0]["lemma2_flag"][12] = "tight"
    assert "Lemma 2 is" not in summary(replace(with_numbers, analysis=analysis))


def test_a_failed_analysis_fails_the_report_and_an_experiment_does_not(with_numbers, unsearched):
    report = replace(with_numbers, verification=unsearched("claim one\n  show 1 = 1").verification)
    assert "not reproduced" in summary(report)
    assert report.passed and "Did not pass" not in summary(report)
    analysis = deepcopy(report.analysis) | {"passed": False}
    analysis["eta"]["holds"]["lemma-6"] = False
    failed = replace(report, analysis=analysis)
    assert not failed.passed and not failed.to_json()["passed"]
    assert "η exceeded" in summary(failed) and "All pass" not in summary(failed)


def test_a_hypothesis_is_shared_only_if_every_claim_has_it(derivation):
    setting, cards = make_cards(derivation.verification)
    contexts = {card.claim.id: card.context for card in cards}
    assert setting.hypotheses == [r"n \geq 1"]
    assert contexts["repaired"].hypotheses == []
    assert contexts["never"].hypotheses == [r"a \geq 1", "a < 0"]
    assert contexts["never"].givens == [r"a \in \mathbb{R}"]


def test_two_files_keep_their_own_names_and_ids(unsearched):
    template = "given a : real where a >= {0}\nlet b = {0}*a\nclaim same\n  show b >= 0\n"
    setting, cards = make_cards(unsearched(template.format(1), template.format(2)).verification)
    assert setting.hypotheses == []
    assert [card.anchor for card in cards] == ["claim-same", "claim-same~2"]
    assert [card.context.uses[0].lines for card in cards] == [["b = 1 a"], ["b = 2 a"]]


def test_the_typeset_counterexample_refutes(derivation):
    found = cards_of(derivation)["slip"].counterexample

    def number(latex):
        return Fraction("/".join(re.findall(r"\d+", latex)))

    (a,), (left, right) = map(number, found.values), (number(side[1]) for side in found.sides)
    assert (left, right) == ((a + 1) ** 2, a**2 + 1)


@pytest.mark.parametrize(
    ("side", "expected"),
    [
        ("[1, -2/3; 0, 4]", r"= \begin{pmatrix} 1 & -2/3 \\ 0 & 4 \end{pmatrix}"),
        ("[1, 2]", r"= (1, 2)^{\top}"),
        ("[1, 2]'", r"= \begin{pmatrix} 1 & 2 \end{pmatrix}"),
        ("about [0.5, -1.25e+40]", r"\approx (0.5, -1.25 \cdot 10^{40})^{\top}"),
        ("7" * 500, None),
    ],
)
def test_sides(side, expected):
    assert side_latex(side) == expected


def text_of(markup):
    return "".join(fromstring(f"<p>{markup.replace('<wbr>', '')}</p>").itertext())


def test_breaking_a_formula_loses_no_symbol():
    terms = [rf"\frac{{x_{k}}}{{2}}" for k in range(10)] * 3
    markup = mathml(rf"a < \left({' - '.join(terms)}\right) \preceq -b")
    assert markup.count("<math") > 5
    assert text_of(markup) == f"a<({'−'.join([f'x{k}2' for k in range(10)] * 3)})⪯−b"


def test_only_like_formulas_are_compared():
    assert compared([r"a + \bar{b} + c + d"], ["a + b + c + d"])[0].count("changed") == 1
    assert "changed" not in compared(["a + b + c + d"], [r"a + \bar{b} + c + d"])[0]
    assert "changed" not in compared(["a + b"], ["x y z"])[0]


@pytest.mark.parametrize("seed", range(5))
def test_the_graph_has_each_citation_and_no_overlap(unsearched, seed):
    rng = random.Random(seed)
    pairs = {(rng.randrange(k), k) for k in range(1, 40) for _ in range(rng.randrange(3))}
    source = ""
    for k in range(40):
        cited = ", ".join(f"c{a}" for a, b in sorted(pairs) if b == k)
        source += f"claim c{k}\n  show 1 = 1{f' by {cited}' * bool(cited)}\n"
    drawn = groups(list(cards_of(unsearched(source)).values()))
    edges = [edge for group in drawn for edge in group.edges]
    assert sorted((int(e.cited.name[1:]), int(e.citing.name[1:])) for e in edges) == sorted(pairs)
    assert all(edge.cited.y < edge.citing.y for edge in edges)
    for group in drawn:
        assert all(node.width / 2 <= node.x <= group.width - node.width / 2 for node in group.nodes)
        for one, other in combinations(group.nodes, 2):
            assert one.y != other.y or abs(one.x - other.x) >= (one.width + other.width) / 2


def test_an_unproved_claim_rests_on_nothing(derivation):
    (link,) = cards_of(derivation)["transcendental"].cites
    assert link.id == "generous" and not link.used


def test_a_claim_from_a_used_file_is_named_without_a_link(unsearched, tmp_path):
    (tmp_path / "base.claims").write_text("claim base\n  show 1 = 2\n")
    (tmp_path / "top.claims").write_text(
        'use "base.claims"\nclaim top\n  repairs base\n  show 2 = 2 by base\n'
    )
    page = render_report(unsearched(*load([tmp_path / "top.claims"])))
    assert "Repairs base." in page and "↗ base" in page and "#claim-base" not in page


def test_markdown_keeps_titles_as_text_and_holds_the_tables(with_numbers, markup):
    tokens = MarkdownIt().enable("table").parse(text := render_report(with_numbers, "markdown"))
    plain = [t.children[0].content for t in tokens if t.children and [c.type for c in t.children] == ["text"]]
    assert markup in plain
    assert f"{with_numbers.analysis['settings'][0]['EY2'][10]:.4g}" in plain
    examples = [token.content.strip() for token in tokens if token.type == "fence"]
    assert with_numbers.verification["printed"].finding.witness.example in examples
    assert set(re.findall(r"(?<!\\)\]\(#(.*?)\)", text)) <= set(re.findall(r'<a id="(.*?)">', text))
    assert all(claim["verdict"].capitalize() in text for claim in with_numbers.experiments["paper"])


def test_json_extends_that_of_verify(with_numbers):
    data = json.loads(render_report(with_numbers, "json"))
    plain = json.loads(json.dumps(with_numbers.verification.to_json()))
    assert all(
        ours.items() >= theirs.items() for ours, theirs in zip(data["claims"], plain["claims"], strict=True)
    )
    assert data["claims"][1]["repairs"] == ["printed"] and data["claims"][2]["cites"] == ["repaired"]
    assert data["analysis"]["settings"][0]["EY2"] == with_numbers.analysis["settings"][0]["EY2"]


def test_the_terminal_summary_is_short_and_inert(unsearched):
    report = unsearched("".join(f"claim c{k}\n  show 1 = 1\n" for k in range(1000)))
    text = summary(replace(report, title="\x1b[2Jgone"))
    assert "\x1b" not in text and "and 910 more" in text and len(text.splitlines()) < 20
