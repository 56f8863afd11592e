"""The `simulate` commands, as a user runs them."""

import csv
import json
import sys
from pathlib import Path

import pytest

from proofs_check.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["proofs-check", "simulate", *line.split()])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, "".join(capsys.readouterr())

    return run


def written():
    return json.loads(Path("out.json").read_text())


def test_spiked_writes_the_fixed_keys(run):
    status, _ = run(
        "spiked --method opamp --snr 1.8 --overlap 0.2 --schedule round-robin:6 --denoiser sphere "
        "--first-step full --n 3000 --steps 20 --trials 12 --json out.json --plot out.pdf"
    )
    data = written()
    assert status == 0 and Path("out.pdf").read_bytes().startswith(b"%PDF")
    assert len(data["simulated"]) == len(data["state_evolution"]) == 21
    assert data["state_evolution"][:2] == pytest.approx([0.04, 0.1296 / 1.1296])
    assert data["curves"][0]["agreement"]["agrees"]


def test_an_explicit_schedule_can_be_round_robin(run):
    Path("turns.csv").write_text("a,b,c\n1,0,0\n0,1,0\n0,0,1\n")
    run(
        "spiked --schedule explicit:turns.csv --schedule round-robin:3 "
        "--method opamp,amp --n 90 --trials 2 --json out.json"
    )
    explicit, turns, amp = written()["curves"]
    assert explicit["simulated"] == turns["simulated"] != amp["simulated"]


def test_erasures_on_a_file(run):
    Path("A.csv").write_text("2;0\n0;1,0\n")
    Path("v.txt").write_text("3 4\n")
    status, text = run(
        "erasures --matrix A.csv --start v.txt --erased 1 --steps 2 --trials 1 --csv out.csv --plot out.png"
    )
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert status == 0 and "decimal marks" in text and "cannot decode at 50%" in text
    assert [float(row["mean"]) for row in rows[:3]] == pytest.approx([16 / 25, 16 / 52, 16 / 160])
    assert len(rows) == 24 and rows[0]["standard_error"] == "" and Path("out.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    "line",
    [
        "erasures --n 4 --steps 0 --plot out.svg",
        "erasures --spectrum 1,0 --eigenvectors axes --erased 0 --steps 5 --plot out.svg",
        "erasures --n 4 --erased 4 --kappa 0 --steps 5",
        "spiked --n 2 --steps 0 --trials 1 --plot out.svg",
        "spiked --n 4 --method ignore --steps 30 --trials 9",
        "spiked --n 40 --snr 0 --overlap 1 --denoiser tanh --steps 3 --trials 9",
    ],
)
def test_edges_give_results_without_nan(run, line, recwarn):
    status, text = run(line + " --json out.json --csv out.csv")
    assert status == 0 and "nan" not in text + Path("out.csv").read_text() and written()["curves"]
    assert not [warning for warning in recwarn if warning.category in (RuntimeWarning, UserWarning)]


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("spiked --snr -1", "snr"),
        ("spiked --snr nan", "snr"),
        ("spiked --overlap 1.5", "overlap"),
        ("spiked --overlap 0 --denoiser tanh", "overlap"),
        ("spiked --schedule bernoulli:1.5", "probability"),
        ("spiked --schedule bernoulli:x", "schedule"),
        ("spiked --schedule round-robin:2.5", "blocks"),
        ("spiked --schedule round-robin:9 --n 4", "blocks"),
        ("spiked --schedule often", "schedule"),
        ("spiked --schedule explicit:none.csv", "none.csv"),
        ("spiked --method fast", "method"),
        ("spiked --first-step warm", "first-step"),
        ("spiked --noise rademacher --n 100000", "GB"),
        ("spiked --batch 0", "batch"),
        ("spiked --seed -1", "seed"),
        ("spiked --plot out.gif", ".png"),
        ("spiked --json missing/out.json", "missing"),
        ("spiked --json out --csv out", "already uses"),
        ("erasures --n 100000", "GB"),
        ("erasures --n 5 --ratio 1", "eigengap"),
        ("erasures --n 5 --ensemble wide", "ensemble"),
        ("erasures --matrix A.csv --n 5", "--n"),
        ("erasures --matrix A.csv --csv A.csv", "already uses"),
        ("stragglers --n 4 --blocks 5", "blocks"),
        ("stragglers --n 8 --deadline 0", "deadline"),
        ("stragglers --n 8 --straggle 2", "straggle"),
        ("stragglers --n 8 --target 0", "target"),
    ],
)
def test_impossible_parameters_are_refused_by_name(run, line, named):
    status, text = run(line)
    assert status == 2 and named in text and not list(Path().iterdir())
