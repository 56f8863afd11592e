"""Reading a matrix, against the libraries' own readers, which take or check far less."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import io, sparse

from benchmarks.harness import Row, timed
from proofs_check.matrices.read import read_matrix


def run() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    with TemporaryDirectory() as folder:
        table, long, market = Path(folder, "A.csv"), Path(folder, "B.csv"), Path(folder, "A.mtx")
        np.savetxt(long, rng.standard_normal((1000, 1000)), delimiter=",")
        np.savetxt(table, rng.standard_normal((1000, 1000)), "%.12g", ",")
        io.mmwrite(market, sparse.random_array((100_000, 100_000), density=1e-4, rng=rng))
        for task, path, name, peer in [
            ("CSV, n = 1000", table, "numpy.genfromtxt", lambda: np.genfromtxt(table, delimiter=",")),
            ("CSV, n = 1000", table, "numpy.loadtxt", lambda: np.loadtxt(table, delimiter=",")),
            ("CSV, n = 1000, 19 digits", long, "numpy.loadtxt", lambda: np.loadtxt(long, delimiter=",")),
            ("Matrix Market, 10⁶ entries", market, "scipy.io.mmread", lambda: io.mmread(market).tocsr()),
        ]:
            yield Row(task, timed(lambda path=path: read_matrix(path), 2), name, timed(peer, 2))
