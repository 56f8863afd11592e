import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest

import proofs_check
from proofs_check import BadInput, Refusal, check, verify

EXAMPLES = Path(__file__).parents[2] / "examples"
TEXT = """
    given x : real
    claim square "<script>$a$</script>"
      show x^2 >= 0
    claim wrong
      show x^2 + 1 >= x^2 >= x
"""


def test_verdicts_come_as_data_and_typeset():
    results = check(TEXT, effort=0.02)
    assert not results and results["square"] and not results[1] and len(results) == 2
    assert results.verdicts["wrong"] == "refuted" and results["wrong"].step == 2
    assert 0 < Fraction(results["wrong"].counterexample.instance["x"]) < 1
    assert results["wrong"].counterexample.example in repr(results)
    html = results._repr_html_()
    assert "<msup>" in html and "&lt;script&gt;" in html and "<script" not in html
    assert check(TEXT, only="square", effort=0.02)


def test_files_and_manuscripts(tmp_path):
    path = tmp_path / "a.claims"
    path.write_text("claim c\n  show 1 < 2\n")
    assert check(path).to_json() == check(str(path)).to_json() == verify(path, cache=False).to_json()
    assert check("%: check\n\\[ 2 < 1 \\]\n", latex=True)[0].verdict == "refuted"


@pytest.mark.parametrize(
    "call",
    [
        lambda: check(""),
        lambda: check(None),
        lambda: check(b"claim c\n  show 1 < 2"),
        lambda: check("missing.claims"),
        lambda: check(TEXT, effort="high"),
        lambda: check(TEXT, effort=float("nan")),
        lambda: check(TEXT, jobs=0),
        lambda: check(TEXT, efort=1),
        lambda: check(TEXT, only=3),
        lambda: check(TEXT, only="sqare"),
        lambda: verify(TEXT),
        lambda: proofs_check.diff(TEXT),
    ],
)
def test_bad_arguments_are_refused(call):
    with pytest.raises(Refusal):
        call()


def test_bad_text_is_located():
    with pytest.raises(BadInput, match="<string>:2:8: unknown name `y`"):
        check("claim c\n  show y > 0")


@pytest.mark.parametrize("name", ["kaczmarz", "coordinate-descent"])
def test_the_examples_pass_and_their_wrong_twins_are_refuted(name):
    results = verify(EXAMPLES / f"{name}.claims", effort=0.05)
    assert results and list(results.verdicts.values()) == ["proved"] * 4 + ["refuted"] * 2


def test_pytest_collects_claims(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\n")
    (tmp_path / "shared.claims").write_text("given x : real\n")
    (tmp_path / "notes.tex").write_text("%: not collected\n")
    (tmp_path / "broken.claims").write_text("claim c\n  show y > 0\n")
    (tmp_path / "mine.claims").write_text(
        'use "shared.claims"\nclaim square\n  show x^2 >= 0\nclaim wrong\n  show x^2 >= x\n'
        "claim known\n  show x > 0\n  expect refuted\nclaim skipped\n  show x > 0\n"
    )
    flags = ["--claims-effort", "0.02", "--continue-on-collection-errors", "-k", "not skipped"]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *flags], cwd=tmp_path, capture_output=True, text=True
    )
    assert "1 failed, 2 passed, 1 deselected, 1 error" in done.stdout
    assert "FAILED mine.claims::wrong" in done.stdout and "example x = " in done.stdout
    assert "broken.claims:2:8: unknown name" in done.stdout and "Traceback" not in done.stdout


def test_the_plugin_imports_nothing_else():
    code = "import sys, pytest; a = set(sys.modules); import proofs_check.pytest_plugin"
    code += "; print(*sorted(set(sys.modules) - a))"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert loaded == ["proofs_check", "proofs_check.pytest_plugin"]
