"""The main job from a fresh process, and what setting out a long report adds to checking it."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Row, command, timed
from proofs_check.report import build_report, render_report
from proofs_check.verifying.options import Options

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
            file.write_text(source)
            report = build_report(file, Options(effort=0.01))
            for kind in ("html", "markdown"):
                seconds = timed(partial(render_report, report, kind))
                yield Row(f"setting out {task} as {kind}", seconds, target_seconds=5)
