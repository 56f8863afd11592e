"""The HTML file, as a reader meets it in a browser."""

import shutil
from dataclasses import replace

import pytest

from proofs_check.loading import load, load_text
from proofs_check.report import write_report
from proofs_check.results import Proof

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="there is no chromium on PATH")


@pytest.fixture(scope="module")
def browser(with_numbers):
    """Starts after the verifier has forked its workers, and stops with this module."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        started = playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        yield started
        started.close()


@pytest.fixture(scope="module")
def whole(with_numbers, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "whole.html"
    write_report(with_numbers, path)
    return path


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report or its file. Any request, console message or script error fails the test."""
    complaints, pages = [], []

    def open_page(report, width=1280, **settings):
        path = report
        if not hasattr(report, "as_uri"):
            write_report(report, path := tmp_path / "report.html")
        page = browser.new_page(viewport={"width": width, "height": 800}, **settings)
        pages.append(page)
        page.on("request", lambda r: r.url.startswith((path.as_uri(), "data:")) or complaints.append(r.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error))
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not complaints


def shown(page):
    return set(page.locator(".card:visible .id").all_inner_texts())


def symbols(locator):
    return "".join(locator.all_text_contents())


def test_the_first_screen_has_the_four_findings(visit, whole):
    page = visit(whole)
    for title in ("Wrong", "Proved", "Only tested", "Loose"):
        box = page.locator(".panel", has=page.locator("h2", has_text=title)).bounding_box()
        assert box["y"] + box["height"] <= 800
    assert page.locator(".panel.wrong li").all_inner_texts() == [
        "Theorem 1 (only a step of its proof)",
        "Lemma 2 as printed",
        "pole",
    ]
    assert page.locator("#findings .alarm a").all_inner_texts() == ["slip", "never"]


def test_the_file_is_complete_in_itself(visit, whole):
    page = visit(whole)
    widths = page.locator("figure img").evaluate_all("images => images.map(image => image.naturalWidth)")
    assert len(widths) >= 10 and all(widths)
    assert page.evaluate("document.fonts.ready.then(fonts => [...fonts].map(f => f.status))") == ["loaded"]
    targets = page.locator("[id]").evaluate_all("nodes => nodes.map(node => '#' + node.id)")
    links = page.locator("a[href]").evaluate_all("links => links.map(link => link.getAttribute('href'))")
    assert len(targets) == len(set(targets))
    assert set(links) <= set(targets)


def test_filters(visit, derivation):
    page = visit(derivation)
    claims = derivation.verification.claims
    for verdict in {checked.verdict for checked in claims}:
        page.click(f"#filters [value={verdict}]")
        assert shown(page) == {checked.id for checked in claims if checked.verdict == verdict}
    page.click("#filters [value=failed]")
    assert shown(page) == {"slip", "never"}
    page.click("#filters [value='']")
    page.fill("[type=search]", "LEMMA 2")
    assert shown(page) == {"printed", "repaired"}
    page.click("#filters [value=refuted]")
    assert shown(page) == {"printed"}
    assert page.inner_text("output") == "Showing 1 of 8 claims."


def test_a_link_reaches_a_claim_that_is_filtered_out(visit, derivation):
    page = visit(derivation)
    page.click("#filters [value=refuted]")
    page.click("#claim-printed .repair a")
    assert page.url.endswith("#claim-repaired")
    bar = page.locator("#filters").bounding_box()
    assert bar["y"] + bar["height"] <= page.locator("#claim-repaired").bounding_box()["y"] < 400


def test_an_erratum_shows_statement_counterexample_and_repair(visit, derivation):
    card = visit(derivation).locator("#claim-printed")
    labels = card.locator("> .rows > dt").all_inner_texts()
    assert labels == ["As stated", "Counterexample", "True right side", "Repair"]
    assert (
        card.locator(".counterexample pre").inner_text()
        == derivation.verification["printed"].finding.witness.example
    )
    assert symbols(card.locator(".changed")) == "⊤"


def test_a_chain_marks_each_step(visit, derivation):
    page = visit(derivation)
    assert "refuted" in page.locator("#claim-slip .marks").nth(0).inner_text()
    assert "refuted" not in page.locator("#claim-slip .marks").nth(1).inner_text()
    assert "Only the proof is shown wrong" in page.inner_text("#claim-slip")
    marks = page.locator("#claim-generous .marks").all_inner_texts()
    assert ["loses most" in mark for mark in marks] == [False, True]


def test_folds_hold_proofs_hypotheses_and_notation(visit, derivation):
    page = visit(derivation)
    page.check("#filters [type=checkbox]")
    lines = derivation.verification["repaired"].finding.steps[0].proof.lines
    listed = page.locator("#claim-repaired .proof li").all_inner_texts()
    assert lines and listed == [line.replace("`", "") for line in lines]
    assert derivation.verification["generous"].finding.needed["a >= 1"] in page.inner_text("#claim-generous")
    page.click("#claim-repaired .uses summary")
    page.wait_for_selector("#claim-repaired .uses math")
    assert "C=AB" in symbols(page.locator("#claim-repaired .uses math"))


def test_markup_stays_text(visit, derivation, markup):
    checked = derivation.verification["transcendental"]
    step = replace(checked.finding.steps[0], proof=Proof(False, (markup,), (), markup))
    odd = replace(
        checked, claim=replace(checked.claim, source=markup), finding=replace(checked.finding, steps=(step,))
    )
    claims = tuple(odd if other is checked else other for other in derivation.verification.claims)
    (document,) = derivation.verification.documents
    document = replace(document, claims=tuple(other.claim for other in claims), remarks=(markup,))
    verification = replace(derivation.verification, claims=claims, documents=(document,))
    page = visit(replace(derivation, title=markup, command=markup, verification=verification))
    for selector in (
        "h1",
        "#claim-markup h4",
        "#reproduce pre",
        ".reading pre",
    ):
        assert page.text_content(selector) == markup
    assert page.text_content("#claim-transcendental .proof li") == markup.replace("`", "")
    assert markup in page.title() and markup in page.inner_text(".remark")
    assert page.locator("script").count() == 1 and page.locator("img").count() == 0
    assert page.evaluate("window.hit") is None


def test_a_source_stands_beside_its_reading(visit, unsearched):
    source = "%: given a : real\n%: define\n\\[ c = 2 a \\]\n"
    source += "%: check\n\\begin{equation}\\label{eq:sq} a^2 \\ge 0 \\end{equation}\n\\[ b \\]\n"
    page = visit(unsearched(load_text(source, "notes.tex")))
    left, right = page.locator(".card .reading pre"), page.locator(".reading .math")
    assert r"a^2 \ge 0" in left.inner_text() and right.text_content() == "a2≥0"
    assert left.bounding_box()["x"] + left.bounding_box()["width"] <= right.bounding_box()["x"]
    assert "notes.tex: 1 display" in page.inner_text(".remark")
    assert page.locator("#setting .reading pre").all_inner_texts() == [r"\[ c = 2 a \]", "let c = 2*a"]


def test_the_graph_traces_both_ways(visit, unsearched):
    cites = {"a": "", "b": "", "c": " by a", "d": " by c, b", "e": " by b"}
    page = visit(unsearched("".join(f"claim {name}\n  show 1 = 1{by}\n" for name, by in cites.items())))
    page.hover('.node[href="#claim-c"]')
    assert sorted(page.locator(".node.faded text").all_text_contents()) == ["○ b", "○ e"]
    assert page.locator(".graph path:not(.faded)").count() == 2


def test_nothing_overflows_a_phone(visit, whole, unsearched):
    page = visit(whole, 320)
    page.check("#filters [type=checkbox]")
    assert page.evaluate(OVERFLOW) == 0
    wide = f'given a : real\nclaim {"i" * 90} "{"W" * 300}"\n  show {"*".join(["(a + 1)"] * 60)} >= -1e40\n'
    assert visit(unsearched(wide), 320).evaluate(OVERFLOW) == 0


def test_the_papers_formulas_fit_a_printed_page(visit, unsearched):
    page = visit(unsearched(*load()), 688)  # A4 within the margins.
    page.emulate_media(media="print")
    assert page.evaluate(OVERFLOW) == 0
    assert not page.is_visible("nav") and not page.is_visible("#filters button")
    assert "\\" not in symbols(page.locator("math"))


def test_it_reads_without_scripts(visit, derivation):
    page = visit(derivation, java_script_enabled=False)
    assert len(shown(page)) == len(derivation.verification.claims)
    assert not page.is_visible("#filters")


def test_a_thousand_claims_and_a_long_chain(visit, unsearched):
    many = "".join(f"claim c{k}\n  show a + {k} >= a by c{k // 2}\n" for k in range(1, 1000))
    chain = "claim c0\n  show a" + "".join(f"\n    <= a + {k}" for k in range(200))
    page = visit(unsearched(f"given a : real\n{chain}\n{many}"))
    assert page.locator(".card").count() == 1000
    assert page.locator("#claim-c0").bounding_box()["height"] < 300
    page.click(".panel.tested .more")
    page.fill("[type=search]", "c999")
    assert shown(page) == {"c999"}
    page.click("#claim-c999 footer p a")
    assert 0 < page.locator("#claim-c499").bounding_box()["y"] < 800
    page.click("text=All 200 steps")
    assert page.locator("#claim-c0 .step:visible").count() == 200
    assert "too many to draw" in page.text_content("#dependencies")
