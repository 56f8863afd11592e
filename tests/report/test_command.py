import json
import shlex
import sys
from pathlib import Path

import pytest

from moments.errors import InvalidParameter
from proofs_check.cli import main
from proofs_check.errors import Contradiction
from proofs_check.report import build_report, building, render_report

TRUE = "given a : real\nclaim square\n  show (a + 1)^2 >= 4*a\n"
FALSE = TRUE.replace("4*a", "5*a")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("true.claims").write_text(TRUE)
    Path("false.claims").write_text(FALSE)

    def command(*words):
        monkeypatch.setattr(sys, "argv", ["proofs-check", "report", "--effort", "0.05", *words])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, "".join(capsys.readouterr())

    return command


def test_status_and_summary(run):
    status, output = run("true.claims")
    assert status == 0 and "Wrote report.html." in output
    page = Path("report.html").read_text()
    assert 'id="claim-square"' in page and 'id="bounds"' not in page and 'id="experiments"' not in page
    status, output = run("false.claims")
    assert status == 1 and "example a = " in output and "false.claims:3" in output
    assert "Counterexample" in Path("report.html").read_text()


def test_the_stated_command_gives_the_same_files(run):
    Path("my notes.claims").write_text(FALSE)
    outs = ["--out", "a.html", "--out", "a.MD", "--out", "a.json"]
    run("my notes.claims", "true.claims", "--seed", "7", "--hypotheses", *outs)
    first = {name: Path(name).read_text() for name in outs[1::2]}
    assert first["a.html"].startswith("<!doctype html>") and first["a.MD"].startswith("# my notes")
    data = json.loads(first["a.json"])
    assert data["seed"] == 7 and len(set(data["digests"].values())) == 2
    for name in first:
        Path(name).unlink()
    run(*shlex.split(data["command"])[2:], *outs)
    assert first == {name: Path(name).read_text() for name in first}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--out", "report.pdf"], ".html, .md or .json"),
        (["--out", "missing/report.html"], "missing or read-only"),
        (["--out", "."], "folder"),
        (["notes.md", "--out", "./notes.md"], "one of the files to check"),
        (["absent.claims"], "cannot read absent.claims"),
        (["notes.md"], "notes.md:1:"),
        (["--effort", "nan"], "effort"),
        (["--seed", "-1"], "seed"),
    ],
)
def test_bad_input_is_refused_before_any_work(run, monkeypatch, words, cause):
    monkeypatch.setattr(building, "verify_documents", None)
    for name in ("notes.md", "report.html"):
        Path(name).write_text("earlier")
    status, output = run(*words)
    assert status == 2 and cause in output
    assert Path("notes.md").read_text() == Path("report.html").read_text() == "earlier"


@pytest.mark.parametrize(
    ("stage", "error", "expected"),
    [
        ("building.verify_documents", Contradiction("two routes disagree"), 3),
        ("building.verify_documents", KeyboardInterrupt(), 130),
        ("page.page", KeyboardInterrupt(), 130),
    ],
)
def test_a_stopped_run_leaves_earlier_reports(run, monkeypatch, stage, error, expected):
    def stop(*arguments, **settings):
        raise error

    for name in ("old.json", "old.html"):
        Path(name).write_text("earlier")
    before = set(Path().iterdir())
    monkeypatch.setattr(f"proofs_check.report.{stage}", stop)
    assert run("true.claims", "--out", "old.json", "--out", "old.html")[0] == expected
    assert Path("old.json").read_text() == Path("old.html").read_text() == "earlier"
    assert set(Path().iterdir()) == before


def test_progress_and_a_single_path(tmp_path):
    (path := tmp_path / "two.claims").write_text("claim a\n  show 1 = 1\nclaim b\n  show 1 < 2\n")
    seen = []
    assert build_report(str(path), progress=lambda *call: seen.append(call[1:])).passed
    assert seen == [(1, 2), (2, 2)]


def test_wrong_arguments_are_named(derivation):
    with pytest.raises(InvalidParameter, match="paths"):
        build_report([3])
    with pytest.raises(InvalidParameter, match="Options"):
        build_report("a.claims", 0.5)
    with pytest.raises(InvalidParameter, match="pdf"):
        render_report(derivation, "pdf")
    with pytest.raises(InvalidParameter, match="build_report"):
        render_report(derivation.verification)
