"""NumPy, SciPy and Matrix Market files, as those libraries write them."""

import os

import numpy as np
import pytest
from flint import fmpq_mat
from scipy import io, sparse

from proofs_check.errors import BadInput
from proofs_check.matrices.read import read_entries, read_matrix, read_vector
from proofs_check.matrices.source import choose_matrix

TENTHS = [[20, 1, 0], [1, 15, -3], [0, -3, 7]]
A = np.array(TENTHS) / 10
BANNER = "%%MatrixMarket matrix coordinate real symmetric\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("name", "write", "is_sparse"),
    [
        ("A.npy", lambda f: np.save(f, np.asfortranarray(A)), False),
        ("A.npy", lambda f: np.save(f, A.astype(">f4")), False),
        ("A.npz", lambda f: np.savez_compressed(f, A=A, v=np.ones(3), seed=4), False),
        ("A.npz", lambda f: sparse.save_npz(f, sparse.csc_matrix(A)), True),
        ("A.npz", lambda f: sparse.save_npz(f, sparse.coo_array(A)), True),
        ("A.npz", lambda f: sparse.save_npz(f, sparse.dia_array(A)), True),
        ("A.mtx", lambda f: io.mmwrite(f, A), False),
        ("A.mtx", lambda f: io.mmwrite(f, sparse.csr_array(A), comment="note"), True),
        ("A.mtx", lambda f: io.mmwrite(f, sparse.csr_array(A), symmetry="general"), True),
    ],
)
def test_formats(name, write, is_sparse):
    write(name)
    found = read_matrix(name, exact=True)
    assert found.sparse == is_sparse and found.exact == fmpq_mat(TENTHS) / 10
    assert abs(found.dense() - A).max() <= found.rounding < 1e-6


def test_matrix_market_is_read_as_scipy_reads_it():
    B = np.arange(6.0).reshape(2, 3)
    for options, matrix in [({}, B), ({}, sparse.coo_array(B)), ({"field": "pattern"}, sparse.coo_array(B))]:
        io.mmwrite("B.mtx", matrix, **options)
        assert (read_entries("B.mtx").dense() == sparse.coo_array(io.mmread("B.mtx")).toarray()).all()


def test_a_large_sparse_matrix_stays_sparse(tmp_path):
    (tmp_path / "A.txt").write_text(BANNER + "1000000 1000000 1\n2 1 0.5\n")
    found = read_matrix("A.txt")
    assert found.values.nnz == 2
    for work in found.dense, lambda: read_matrix("A.txt", exact=True):
        with pytest.raises(BadInput, match="1,000,000"):
            work()


def test_arrays_of_an_archive():
    np.savez("all.npz", A=A, B=2 * A, v=[1, 2, 3])
    assert read_vector("all.npz").values.tolist() == [1, 2, 3]
    assert read_matrix("all.npz:B").values[0, 0] == 4
    for source in "all.npz", "all.npz:C":
        with pytest.raises(BadInput, match=r"holds A \(3, 3\), B"):
            read_matrix(source)


def test_large_integers_stay_exact():
    np.save("A.npy", np.diag([2**62 + 1, 1]))
    assert read_matrix("A.npy", exact=True).exact[0, 0] == 2**62 + 1


class Trap:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


def test_nothing_is_unpickled():
    objects = np.array([[Trap()]])
    np.save("A.npy", objects)
    np.savez("A.npz", objects)
    np.savez("S.npz", format="csr", shape=[1, 1], data=objects[0], indices=[0], indptr=[0, 1])
    for name in "A.npy", "A.npz", "S.npz":
        with pytest.raises(BadInput, match="pickle"):
            read_matrix(name)
    assert not os.path.exists("unpickled")


def header_only(name):
    with open(name, "wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (10**6,) * 2}
        )


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("A.npy", lambda f: np.save(f, A * 1j), "complex128"),
        ("A.npy", lambda f: np.save(f, np.zeros((2, 2, 2))), "3 dimensions"),
        ("A.npy", lambda f: np.save(f, np.zeros((0, 0))), "no numbers"),
        ("A.npy", lambda f: np.save(f, [[1, 0], [np.inf, 1]]), "row 2, column 1 is inf"),
        ("A.npz", lambda f: sparse.save_npz(f, sparse.csr_array([[1, np.nan], [0, 1]])), "row 1, column 2"),
        ("A.npy", lambda f: (np.save(f, A), os.truncate(f, 150)), "not a whole"),
        ("A.npz", lambda f: (np.savez(f, A), os.truncate(f, 150)), "not a whole"),
        (
            "A.npz",
            lambda f: np.savez(f, format="csr", shape=[2, 2], data=[1], indices=[9], indptr=[0, 1, 1]),
            "whole",
        ),
        ("A.npy", header_only, "past the limit"),
        ("A.npy", lambda f: None, "No such file"),
        ("A.csv", os.mkdir, "directory"),
        ("A.xlsx", lambda f: None, "save it as"),
    ],
)
def test_bad_binary_files(name, write, message):
    write(name)
    with pytest.raises(BadInput, match=message):
        read_matrix(name)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BANNER.replace("real", "complex") + "1 1 1\n1 1 1 1", ":1:1: only real"),
        (BANNER, "expected the numbers of rows"),
        (BANNER + "2 2 2\n1 1 1", ":2:1: .* promises 2 entries, but 1"),
        (BANNER + "2 2 1\n0 1 1", ":3:1: .* start at 1"),
        (BANNER + "2 2 1\n1 1 1,5", ":3:5: .* comma"),
        (BANNER + "2 2 1\n1 1 nan", ":3:5: .* finite"),
        (BANNER + "2 2 1\n1 1", ":3:1: expected 3 numbers"),
        (BANNER + "2 2 2\n2 1 1\n1 2 1", ":4:1: line 3 already"),
        (BANNER + "99999999999 99999999999 0", "past the limit"),
    ],
)
def test_bad_matrix_market(tmp_path, text, message):
    (tmp_path / "A.mtx").write_text(text)
    with pytest.raises(BadInput, match=message):
        read_matrix("A.mtx")


def test_options_choose_an_ensemble_or_a_file():
    assert choose_matrix(spectrum="1/2, 2,1").eigenvalues.tolist() == [2, 1, 0.5]
    for options in {"matrix": "A.npy", "ratio": 0.5}, {"spectrum": "2,1", "n": 3}, {"spectrum": "2,x"}:
        with pytest.raises(BadInput, match="--"):
            choose_matrix(**options)


@pytest.mark.parametrize(
    ("entry", "number"),
    [
        ("1 1 1.5D-3", 0.0015),
        ("1 1 +.5", 0.5),
        ("1.0 1e0 1/4", 0.25),
        ("1\t1  2. ", 2),
        ("1 1 1e-320", 1e-320),
    ],
)
@pytest.mark.parametrize("kind", ["real", "integer"])
def test_entries_that_scipy_alone_would_misread(tmp_path, entry, number, kind):
    (tmp_path / "A.mtx").write_text(BANNER.replace("real", kind) + f"2 2 2\n\n2 1 3\n% note\n{entry}")
    found = read_matrix("A.mtx", exact=True)
    assert found.dense().tolist() == [[number, 3], [3, 0]] and found.exact[0, 1] == 3


@pytest.mark.parametrize(
    "entry", ["1 1 1.2.3", "1 1 1-3", "1 1 1e", "1 1.5 1", "1 1 1 7", "1 1 1e-999", "3 1 1"]
)
def test_a_fault_is_located_far_into_a_file(tmp_path, entry):
    (tmp_path / "A.mtx").write_text(BANNER + "2 2 30001\n" + "2 2 0.5\n\n" * 30_000 + entry)
    with pytest.raises(BadInput, match=":60003:"):
        read_matrix("A.mtx")


def test_a_short_symmetric_array_is_not_padded(tmp_path):
    (tmp_path / "A.mtx").write_text(BANNER.replace("coordinate", "array") + "2 2\n1\n2\n")
    with pytest.raises(BadInput, match="promises 3"):
        read_matrix("A.mtx")


def test_large_text_files_keep_every_bit():
    rng = np.random.default_rng(0)
    B = rng.standard_normal((510, 510)) * 10.0 ** rng.integers(-101, 101, (510, 510))
    np.savetxt("B.csv", B, delimiter=",")
    io.mmwrite("B.mtx", sparse.coo_array(B))
    assert (read_matrix("B.csv").values == B).all() and (read_matrix("B.mtx").dense() == B).all()


def test_damaged_matrix_market_is_read_or_refused(tmp_path):
    rng, whole = np.random.default_rng(0), BANNER + "3 3 3\n1 1 2.5\n2 1 -1e-3\n3 3 7\n"
    for _ in range(400):
        text = list(whole)
        for place in rng.integers(len(BANNER), len(whole), 2):
            text[place] = rng.choice([*"0129 \n\t\f.,-+e%/é", ""])
        (tmp_path / "A.mtx").write_text("".join(text), encoding="utf-8")
        try:
            found = read_entries("A.mtx", exact=True)
        except BadInput as error:
            assert error.position.file == "A.mtx"
        else:
            assert found.dense().ravel().tolist() == pytest.approx(list(map(float, found.exact.entries())))
