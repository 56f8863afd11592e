"""`python -m benchmarks [AREA ...]` times every feature and prints a Markdown table."""

import importlib
import pkgutil
import sys

import benchmarks
from benchmarks.harness import Row


def cells(row: Row) -> list[str]:
    targets = [
        f"{value:,g}{unit}"
        for value, unit in [(row.target_ratio, "×"), (row.target_seconds, " s"), (row.target_mb, " MB")]
        if value is not None
    ]
    return [
        row.task + (f" ({row.remark})" if row.remark else ""),
        f"{row.seconds:.3g}",
        "" if row.peak_mb is None else f"{row.peak_mb:,.0f}",
        "" if row.baseline_seconds is None else f"{row.baseline}: {row.baseline_seconds:.3g} s",
        "" if row.ratio is None else f"{row.ratio:,.{0 if row.ratio >= 100 else 1}f}×",
        ", ".join(targets) + (" **falls short**" if row.falls_short else ""),
    ]


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name[0] != "_"]
    for name in sys.argv[1:] or names:
        area = importlib.import_module(f"benchmarks.{name}")
        if hasattr(area, "run"):
            print(
                f"\n### {name}\n\n| task | seconds | peak MB | baseline | ratio | target |\n"
                + "| --- " * 6
                + "|"
            )
            for row in area.run():
                print("| " + " | ".join(cells(row)) + " |", flush=True)


if __name__ == "__main__":
    main()
