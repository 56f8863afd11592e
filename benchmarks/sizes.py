"""The numerical commands at their usual size and at about ten times it, with peak memory."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from scipy import sparse

from benchmarks.harness import Row, command

# A command, what makes it usual, what makes it ten times that, and the most megabytes for the latter.
LINES = [
    ("enumerate", "--n 24 --erased 12", "--n 28 --erased 12", 1000),
    ("enumerate --symbolic --erased 4", "--n 7", "--n 11", None),
    ("bounds", "", "--steps 3000", 500),
    ("bounds --steps 10 --trials 0", "--n 1000", "--n 3000", 4000),
    ("bounds --exact --steps 20 --trials 0", "--n 10", "--n 32", None),
    ("simulate erasures", "", "--trials 500", None),
    ("simulate erasures --steps 30 --trials 4 --matrix", "sparse-20000.npz", "sparse-200000.npz", None),
    ("simulate spiked", "", "--n 30000", None),
    ("simulate stragglers --delay 0.002", "", "--n 3000", None),
]


def run() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        for n in 20_000, 200_000:
            links = sparse.random_array((n, n), density=10 / n, rng=0)
            sparse.save_npz(Path(folder, f"sparse-{n}.npz"), (links + links.T).tocsr(), compressed=False)
        for shared, usual, larger, most in LINES:
            for size in usual, larger:
                words = f"{shared} {size}".split()
                seconds, peak = command(*(Path(folder, w) if w.endswith(".npz") else w for w in words))
                yield Row(f"`{' '.join(words)}`", seconds, peak_mb=peak, target_mb=most)
