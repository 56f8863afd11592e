"""The main job from a fresh process, and what setting out a long report adds to checking it."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Row, command, timed
from proofs_check.loading import load_text
from proofs_check.report import Report, render_report
from proofs_check.verifying.options import Options
from proofs_check.verifying.outcome import Checked, Verification
from proofs_check.verifying.running import check_claims

_SETTING = "given n : integer where n >= 1\ngiven A, B : matrix(n, n)\n"


def _many() -> str:
    """One claim in ten is wrong."""
    return _SETTING + "".join(
        f"claim c{k}\n  show tr(A*B + {k}*A)/{k + 1} = (tr(B*A) + {k + (k % 10 == 0)}*tr(A))/{k + 1}\n"
        for k in range(1000)
    )


def _long() -> str:
    steps = "".join(f"\n    <= tr(A) + {k}*fro(B)^2" for k in range(1, 201))
    return f"{_SETTING}claim long\n  show tr(A){steps}\n"


def _sampled(source: str) -> Report:
    """Only the setting out is timed, so ten claims are checked, and lend their findings to the rest."""
    document, options = load_text(source), Options(effort=0.01)
    findings = cycle(checked.finding for checked in check_claims(document.claims[:10], options))
    claims = tuple(map(Checked, document.claims, findings))
    return Report("Benchmark", "", Verification(claims, (document,), options))


def run() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        out, file = Path(folder, "report.html"), Path(folder, "notes.claims")
        seconds, peak = command("report", "--out", out)
        size = f"{out.stat().st_size / 1e6:.1f} MB of HTML"
        yield Row("report, the bundled paper", seconds, target_seconds=120, peak_mb=peak, remark=size)

        file.write_text(f"{_SETTING}claim one\n  show tr(A*B) = tr(B*A)\n")
        seconds, peak = command("report", file, "--out", out)
        yield Row("report, one claim", seconds, peak_mb=peak)

        for task, source in (("1,000 claims", _many()), ("a chain of 200 steps", _long())):
            report = _sampled(source)
            for kind in ("html", "markdown"):
                seconds = timed(partial(render_report, report, kind))
                yield Row(f"setting out {task} as {kind}", seconds, target_seconds=5)
