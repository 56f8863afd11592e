"""Delimited text as people and spreadsheets save it."""

from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq, fmpq_mat
from hypothesis import given, settings
from hypothesis import strategies as st

from proofs_check.errors import BadInput
from proofs_check.matrices.delimited import read_delimited
from proofs_check.matrices.read import read_matrix, read_vector

TENTHS = [[20, 1, -5], [1, 15, 0], [-5, 0, 12345]]


@pytest.fixture
def saved(tmp_path):
    def saved(text):
        (tmp_path / "A.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / "A.csv"

    return saved


@pytest.mark.parametrize(
    "text",
    [
        "2,0.1,-0.5\n0.1,1.5,0\n-0.5,0,1234.5",
        "\ufeff2,0.1,-0.5\r\n0.1,1.5,0\r\n-0.5,0,1234.5\r\n\r\n",
        "2, .1, -.5,,\r.1, 1.5, 0,,\r,,,,\r-.5, 0, +1234.5,,\r",
        "# saved by numpy\n  2.0e0  1e-1 -5.0E-01\n 0.1 1.5 0\n-0.5 0 1.2345D+03\n",
        "2\t1/10\t−1/2\n1 / 10\t3/2\t0\n-1/2\t0\t2469/2\n",
        "2;0,1;-0,5\n0,1;1,5;0\n-0,5;0;1.234,5\n",
        "2 0,1 -0,5\n0,1 1,5 0\n-0,5 0 1234,5\n",
        "sep=;\nCov, 2024;;;\n\n;a;b;c\na;2;0,1;-0,5\nb;0,1;1,5;0\nc;-0,5;0;1\u202f234,5\nSource: lab\n",
        '"2","0,1","-0,5"\n"0,1","1,5","0"\n"-0,5","0","1234,5"\n',
        'x1,x2,x3\n2,0.1,-0.5\n0.1,1.5,0\n-0.5,0,"1,234.5"\n',
        ",0,1,2\n0,2,0.1,-0.5\n1,0.1,1.5,0\n2,-0.5,0,1234.5\n",
        "0,1,2\n2,0.1,-0.5\n0.1,1.5,0\n-0.5,0,1234.5\n",
        "0,2,0.1,-0.5\n1,0.1,1.5,0\n2,-0.5,0,1234.5\n",
        ",0,1,2\na,2,0.1,-0.5\nb,0.1,1.5,0\nc,-0.5,0,1234.5\n",
        "year,2019,2020,2021\n2019,2,0.1,-0.5\n2020,0.1,1.5,0\n2021,-0.5,0,1234.5\n",
        '"","V1","V2","V3"\n"1",2,0.1,-0.5\n"2",0.1,1.5,0\n"3",-0.5,0,1234.5\n',
        '"V1" "V2" "V3"\n"1" 2 0.1 -0.5\n"2" 0.1 1.5 0\n"3" -0.5 0 1234.5\n',
        "     0    1    2\n0    2  0.1 -0.5\n1  0.1  1.5    0\n2 -0.5    0 1234.5\n",
        "id,a,b,c\n1,2,0.1,-0.5\n2,0.1,1.5,0\n3,-0.5,0,1234.5\n",
        "name,a,b,c,note\na,2,0.1,-0.5,ok\nb,0.1,1.5,0,ok\nc,-0.5,0,1234.5,checked\n",
        "A 3 by 3 matrix\n2 0.1 -0.5\n0.1 1.5 0\n-0.5 0 1234.5\n",
        "Exported,2024\n,2,0.1,-0.5\n,0.1,1.5,0\n,-0.5,0,1234.5\n",
        "Run 7\nrow 1,2,0.1,-0.5\nrow 2,0.1,1.5,0\nrow 3,-0.5,0,1234.5\n",
        "| a | b | c |\n|---|---|---|\n| 2 | 0.1 | -0.5 |\n| 0.1 | 1.5 | 0 |\n| -0.5 | 0 | 1234.5 |\n",
        "[[2, 0.1, -0.5],\n [0.1, 1.5, 0],\n [-0.5, 0, 1234.5]]\n",
        "[2 0.1 -0.5; 0.1 1.5 0; -0.5 0 1234.5]",
        "[[2, 0.1, -0.5], [0.1, 1.5, 0], [-0.5, 0, 1234.5]]",
        "array([[2. , 0.1, -0.5],\n       [0.1, 1.5, 0. ],\n       [-0.5, 0. , 1234.5]])\n",
        "[2 0.1 -0.5;\n 0.1 1.5 0;\n -0.5 0 1234.5]\n",
    ],
)
def test_one_matrix_in_many_forms(saved, text):
    found = read_matrix(saved(text), exact=True)
    assert found.values.tolist() == (np.array(TENTHS) / 10).tolist()
    assert found.exact == fmpq_mat(TENTHS) / 10


@pytest.mark.parametrize(
    "text",
    [
        "0.5\n-1.25\n3",
        "0.5,-1.25,3",
        "0,5\n-1,25\n3\n",
        "Start, run 2\nv0\n0,5\n-1,25\n3,0\n",
        "0,5;-1,25;3",
        "a,b,c\n1/2,-5/4,3",
        "v0,0.5,-1.25,3",
        ",0\n0,0.5\n1,-1.25\n2,3\n",
        "i,value\n1,0.5\n2,-1.25\n3,3\n",
        "x;0,5\ny;-1,25\nz;3\n",
        "[0.5, -1.25, 3]",
    ],
)
def test_one_vector_in_many_forms(saved, text):
    found = read_vector(saved(text), 3, exact=True)
    assert found.values.tolist() == [0.5, -1.25, 3] and found.exact == fmpq_mat([[2], [-5], [12]]) / 4


def test_a_header_tells_two_columns_from_decimal_commas(saved):
    assert read_vector(saved("i,value\n1,5\n2,25\n")).values.tolist() == [5, 25]
    assert read_vector(saved("value\n1,5\n2,25\n")).values.tolist() == [1.5, 2.25]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no numbers"),
        ("a,b\nc,d", "no numbers"),
        ("1,2,3\n4,5,6", "2 rows and 3 columns"),
        ("1,2\n3,4\n5,6", "3 rows and 2 columns"),
        ("a,b,c\n0,1,0\n1,0,1", "2 rows and 3 columns"),
        ("1,2\n2,1\n1,2", "3 rows and 2 columns"),
        ("1,0,0\n0,1\n0,0,1", ":2:1: this row has 2 entries"),
        ("1\n0,1\n0,0,1", "this row has"),
        ("1,0\n0,nan", ":2:3: 'nan' is not a finite"),
        ("inf,inf\n0,1", ":1:1: 'inf' is not a finite"),
        ("#DIV/0!,0\n0,1", ":1:1: '#DIV/0!' is not a finite"),
        ("1,0,0\n0,,0\n0,0,1", ":2:3: this cell is empty"),
        (",0.5\n0.5,1", ":1:1: this cell is empty"),
        ("l,0,0\n0,1,0\n0,0,1", ":1:1: 'l' is not a number"),
        ("1,0\n0,1_0", "not a number"),
        ("1,0\n0,1/0", "divides by zero"),
        ("1,0\n0,1e999", "outside the range"),
        ("1,0\n0,1e-999", "outside the range"),
        ("1,0\n0,1e999999999999", "not a number"),
        ("1,234;0\n0;2", ":1:1: '1,234' may mean 1234 or 1.234"),
        ("1.234;0\n0;2", "may mean 1.234 or 1234"),
        ("0,5;0\n0;0.5", ":2:3: .* decimal mark"),
        ("0,5;0\n0;1.234", ":2:3: '1.234' may mean"),
        (",a,b\nb,1,0\na,0,2", "order of the columns"),
        (",a,Total\na,1,1\nTotal,1,1", "totals"),
        (b"1,0\n0,\xff", "UTF-8"),
        pytest.param("1," * 10_001 + "\n" + "1,1\n" * 9, "this row has", id="long row"),
    ],
)
def test_messages(saved, text, message):
    with pytest.raises(BadInput, match=message):
        read_matrix(saved(text), exact=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [("0 0 0", "zero"), ("1 2", "2 entries, but the matrix has 3"), ("1 2\n3 4", "one row")],
)
def test_messages_for_vectors(saved, text, message):
    with pytest.raises(BadInput, match=message):
        read_vector(saved(text), 3)


@pytest.mark.parametrize("form", ["%.4f", "%.6g", "%.3e", "%.18e"])
def test_rounding_bounds_what_the_digits_lost(tmp_path, form):
    A = 7 * np.random.default_rng(0).standard_normal((20, 20))
    np.savetxt(tmp_path / "A.txt", A, form)
    found = read_matrix(tmp_path / "A.txt")
    lost = abs(found.values - A).max()
    assert lost <= found.rounding < max(30 * lost, 1e-13)


def test_rounding_is_finite_near_the_largest_float(saved):
    assert read_matrix(saved("1.234e308 0\n0 1")).rounding == pytest.approx(6.17e304)


def test_typed_numbers_are_exact(saved):
    found = read_matrix(saved("1 0.5\n0.6 1"))
    assert (found.digits, found.rounding, found.values[1, 0]) == (1, 0, 0.6)
    assert read_matrix(saved("1 0.1000000000000000000001\n0 1"), exact=True).exact[0, 1] > fmpq(1, 10)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.data(), st.integers(2, 4), st.sampled_from(",;\t "), st.booleans(), st.booleans(), st.booleans())
def test_round_trip(data, n, delimiter, comma, header, labels):
    numbers = (
        st.decimals(-2000, 2000, places=2) | st.integers(-2000, 2000) | st.fractions(-9, 9, max_denominator=9)
    )
    cells = [[str(data.draw(numbers)) for _ in range(n)] for _ in range(n)]
    rows = [[cell.replace(".", ",") if comma and delimiter != "," else cell for cell in row] for row in cells]
    rows = [[f"c{j}" for j in range(n)]] * header + rows
    text = "\n".join(delimiter.join([f"r{i}"] * labels + row) for i, row in enumerate(rows))
    found = read_delimited("A", text, vector=False, exact=False)
    assert found.values.tolist() == [[float(Fraction(cell)) for cell in row] for row in cells]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.text('012.,; \t\n\n"a/-e[]', max_size=25), st.booleans())
def test_any_text_is_read_or_refused(text, vector):
    try:
        found = read_delimited("A", text, vector=vector, exact=True)
    except BadInput as error:
        assert error.position.file == "A"
    else:
        assert found.values.ravel().tolist() == pytest.approx([float(x) for x in found.exact.entries()])


@pytest.mark.parametrize(
    "text",
    ['"","x"\n"1",10\n"2",2\n"3",3\n', '"a",10\n"b",2\n"c",3\n', ",0\n0,10\n1,2\n2,3\n", "[1] 10  2  3\n"],
)
def test_whole_numbers_after_labels_are_no_decimals(saved, text):
    assert read_vector(saved(text)).values.tolist() == [10, 2, 3]


def test_numbered_entries_without_a_header_have_two_readings(saved):
    text = "0,1\n1,0\n2,5\n"
    with pytest.raises(BadInput, match="numbered entries"):
        read_vector(saved(text))
    assert read_vector(saved(f"value\n{text}")).values.tolist() == [0.1, 1, 2.5]
    assert read_vector(saved(f"index,value\n{text}")).values.tolist() == [1, 0, 5]


@pytest.mark.parametrize("last", ["(3)", "3-"])
def test_a_misspelt_last_entry_is_no_footnote(saved, last):
    with pytest.raises(BadInput, match="is not a number"):
        read_vector(saved(f"0.5\n2\n{last}\n"))
