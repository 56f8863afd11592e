import json
from pathlib import Path

import pytest
from flint import fmpq, fmpq_mat

from moments.instances import column
from proofs_check.kernel import means
from proofs_check.kernel.failures import Budget
from proofs_check.kernel.instance import Spectral
from proofs_check.kernel.judge import THOROUGH, Kernel
from proofs_check.loading import load_text

GOLDEN = json.loads((Path(__file__).parents[1] / "data/cases/golden.json").read_text())["instances"]
HEAD = """
let A = [2, 1; 1, 3]
let N = [0, 1; 0, 0]
let x = [3, 4]
random P[t] ~ subset(2, 1)
random S[t] ~ signs(2)
random r[t] ~ index([1/4, 3/4])
random C ~ bernoulli(2, 1/3)
"""


def read(chain, lets="", instance=None, head=HEAD, work=3e6):
    (claim,) = load_text(f"{head}{lets}\nclaim c\n  show {chain}").claims
    return Kernel(claim).judge(instance or {}, [claim.ends], Budget(work), THOROUGH).readings[0]


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("0^0 + tr(N^0)", "3"),
        ("det(A) + tr(inv(A)) + tr(A^-1)", "7"),
        ("pinv([1, 2; 2, 4])[1,2]", "2/25"),
        ("rank(x*x') + floor(-1/2) + ceil(sqrt(2))", "2"),
        ("norm(x) + fro(N) + opnorm(x*x')", "31"),
        ("lmax([2, 1; 1, 2]) - lmin([2, 1; 1, 2])", "2"),
        ("A[2,:]*A[:,1] + (A*x)[2] + diag(A)[1] + Diag(x)[2,2] + (A .* A)[2,2]", "35"),
        ("binomial(5, 2) + binomial(2, 5) + binomial(1/2, 2) + binomial(3, -1)", "79/8"),
        ("8^(2/3) + (-2)^3 + abs(-1) + exp(0) + log(1)", "-2"),
        (
            "sum(i for i in 1..0) + prod(i for i in 1..0) + sum(i*j for i in 1..3 if i != 2 for j in 1..i)",
            "20",
        ),
        ("prod(A + i*N for i in 1..2)[1,2]", "12"),
        ("max(i*(5 - i) for i in 1..4) + min(3, 1, 2)", "7"),
        ("E[tr(P[1]*P[1])] + E[tr(P[1]*P[2])]", "3/2"),
        ("Var[r[1]] + Pr[r[1] = r[2]]", "13/16"),
        ("E[x[r[1]]] + E[sum(i for i in 1..r[1])]", "25/4"),
        ("E[tr(P[r[1]]*P[1])]", "5/8"),
        ("Pr[tr(C) = 0 or 1/tr(C) = 1]", "8/9"),
        ("E[sum(1/tr(C) for i in 1..1 if tr(C) > 0)]", "1/2"),
        ("E[E[C[1,1] | tr(C)]^2]", "2/9"),
        ("E[E[S[1][1,1]*S[2][1,1] | S[1..1]]^2] + E[E[S[1][1,1]*S[2][1,1] | S]^2]", "1"),
        ("E[E[r[1] | r[1..0]]^2]", "49/16"),
        ("E[Var[r[1] + r[2] | r[1]*r[2]]] + E[Pr[r[1] = 2 | r[1] + r[2]]^2]", "21/32"),
        ("E[sum(S[t][1,1] for t in 1..500)]", "0"),
        ("E[sum(t for t in 1..200 if r[t] = 1)]", "5025"),
        ("sqrt(2)^2 + norm([1, 1])^4", "6"),
    ],
)
def test_values_worked_by_hand(left, right):
    exact = read(f"{left} = {right}")
    assert (exact.status, exact.digits) == ("holds", None)
    assert read(f"{left} = {right} + 1e-40").status == "fails"


@pytest.mark.parametrize(
    ("chain", "lets", "cause"),
    [
        ("0*(1/0) = 0", "", "division by zero"),
        ("x[3] = 0", "", "outside 1..2"),
        ("x[3/2] = 0", "", "not an integer"),
        ("N <= A", "", "not symmetric"),
        ("lmax(N) = 0", "", "not symmetric"),
        ("inv(N) = N", "", "singular"),
        ("sqrt(-1)^2 = -1", "", "negative"),
        ("log(0) = 0", "", "logarithm"),
        ("(-8)^(1/3) = -2", "", "not an integer"),
        ("max(i for i in 1..0) = 0", "", "empty"),
        ("E[1/tr(C)] > 0", "", "division by zero"),
        ("E[Q] = I", "random Q ~ subset(2, 3)", "does not exist"),
        ("E[k] = 1", "random k ~ index([1/2, 1/3])", "does not exist"),
        ("y[-1] = 0", "let y[0] = 1\nlet y[t] = y[t-1]", "never reaches a base case"),
        ("y[3] = 0", "let y[0] = 1\nlet y[t] = y[t-2]", "never reaches a base case"),
        ("y[3] = 0", "let y[0] = 1\nlet y[t] = y[t]", "never reaches a base case"),
        ("y[3] = 0", "let y[0] = 1", "no case defines"),
    ],
)
def test_what_has_no_value(chain, lets, cause):
    reading = read(chain, lets)
    assert reading.status == "undefined" and cause in reading.cause


@pytest.mark.parametrize(
    ("chain", "status"),
    [
        ("x*x' >= 0", "holds"),
        ("x*x' > 0", "fails"),
        ("x*x' + 10^(-400)*I > 0", "holds"),
        ("x*x' >= 10^(-400)*I", "fails"),
        ("A <= lmax(A)*I", "holds"),
        ("A < lmax(A)*I", "undecided"),
        ("A <= (lmax(A) - 1e-300)*I", "fails"),
        ("sqrt(2)*sqrt(3) = sqrt(6)", "holds"),
        ("sqrt(2)*sqrt(3) != sqrt(6)", "undecided"),
        ("sqrt(2)*sqrt(3) = sqrt(6) + 1e-900", "fails"),
        ("sqrt(10^800 + 1) = 10^400", "fails"),
        ("1/(sqrt(2)*sqrt(2) - 2) = 0", "undecided"),
        ("Pr[sqrt(2)*sqrt(2) <= 2] = 1", "undecided"),
        ("P[1] <= I", "holds"),
        ("P[1][1,1] = 1", "fails"),
        ("exp(exp(1000)) >= exp(exp(1000))", "undecided"),
        ("exp(10^5)*x*x' - I >= 0", "undecided"),
        ("2^(10^9) > 3^(10^8)", "holds"),
        ("sum(i for i in 1..10^12) > 0", "costly"),
        ("tr(I(10^6)) > 0", "costly"),
    ],
)
def test_rounding_never_decides(chain, status):
    assert read(chain).status == status


def test_an_undecided_equality_says_how_far_it_agrees():
    assert read("sqrt(2)*sqrt(3) = sqrt(6)").digits > 2000


def test_a_function_does_not_capture_an_index():
    lets = "let f(z) = sum(i*z for i in 1..2)"
    assert read("sum(f(i) for i in 1..3) = 18", lets).status == "holds"


def test_a_recurrence_that_wanders_far_before_it_ends_has_a_value():
    lets = "let odd[k] = k - 2*floor(k/2)\nlet c[1] = 0\nlet c[k] = 1 + c[k/2 + odd[k]*(5*k/2 + 1)]"
    assert read("c[63728127] = 949", lets).status == "holds"


def test_a_long_recurrence_needs_no_deep_stack():
    assert read("y[20000] = 20000", "let y[0] = 0\nlet y[t+1] = y[t] + 1").status == "holds"


LINEAR = "let y[0] = x\nlet y[t] = (A + P[t]*N)*y[t-1]/3 + S[t]*x\n"
MOMENTUM = "let y[0] = x\nlet y[1] = x\nlet y[t] = y[t-1] - P[t]*A*y[t-1]/4 + (y[t-1] - y[t-2])/2\n"
PAIR = (
    "let y[0] = x\nlet z[0] = x\nlet g[t] = P[t]*y[t-1]\n"
    "let y[t] = g[t] + z[t-1]\nlet z[t] = z[t-1] - g[t]/2\n"
)


@pytest.mark.parametrize(
    ("lets", "mean", "far"),
    [
        (LINEAR, "E[y[T]*y[T]']", True),
        (LINEAR, "E[y[T]'*P[T+1]*y[T-1]]", True),
        (LINEAR, "Var[norm(y[T])^2]", True),
        (LINEAR + "let Y[t] = norm(y[t])", "E[sum(Y[s]^2 for s in 0..T)]", True),
        (MOMENTUM, "E[norm(y[T])^2]", True),
        (PAIR, "E[y[T]'*z[T]]", True),
        ("let Z[0] = I\nlet Z[t] = (A - P[t]*N)*Z[t-1]", "E[Z[T]'*Z[T]]", True),
        # Running totals join the state; equal states are merged where the mean is no polynomial.
        ("", "E[sum(tr(S[s]*A) for s in 2..T)^2]", True),
        ("", "E[prod(I + P[s]*A/9 for s in 1..T)]", True),
        (
            LINEAR + "let mean[t] = sum(y[s] for s in 0..t)/(t + 1)\nlet last = mean[T]",
            "E[last'*P[T+1]*last]",
            None,
        ),
        ("let y[0] = 0\nlet y[t] = max(0, y[t-1] + tr(S[t]))", "E[abs(y[T] - r[1])] + Pr[y[T] = 2]", True),
        # Moments must not be carried through these: a draw is used again, or the step is not linear.
        (LINEAR, "E[y[T]'*P[2]*y[T]]", False),
        ("let y[0] = x\nlet y[t] = (A + P[t]*N*P[t-2])*y[t-1]", "E[y[T]'*y[T]]", False),
        ("let y[0] = x\nlet y[t] = (A + P[t]*C)*y[t-1]", "E[y[T]'*y[T]]", False),
        ("let y[0] = x\nlet y[t] = y[t-1] .* (P[t]*y[t-1]) + x", "E[y[T]]", False),
        (LINEAR, "E[abs(y[T][1] - 9)]", False),
        (LINEAR, "E[E[y[T][1] | y[T-1]]^2]", False),
    ],
)
def test_carried_moments_equal_the_sum_over_paths(monkeypatch, lets, mean, far):
    values = []
    for few in (1, 10**6):
        monkeypatch.setattr(means, "FEW_PATHS", few)
        values.append(read(f"{mean} != 0", f"let T = 4\n{lets}").sides[0][0])
    assert values[0] == values[1]
    monkeypatch.undo()
    if far is not None:
        reading = read(f"{mean} != 0", f"let T = 25\n{lets}", work=1e6 if far else 5e4)
        assert reading.status == ("holds" if far else "costly")


def test_one_path_refutes_where_all_paths_are_too_many():
    walk = "let y[0] = 0\nlet y[t] = y[t-1] + S[t][1,1]\n"
    assert read("y[60] <= 59", walk, work=1e5).status == "fails"
    assert read("y[60] <= 60", walk, work=1e5).status == "costly"
    assert read("E[y[60] | S[1..59]] <= 59", walk, work=1e5).status == "costly"
    assert read("E[y[40]] = 0", "let y[0] = 0\nlet y[t] = y[t-1] + S[t][1,1]/(t - 37)").status == "undefined"


def test_irrational_probabilities():
    assert read("E[k] = 3/2", "random k ~ index([1, exp(1)]/(1 + exp(1)))").status == "fails"
    assert read("E[k] = 3/2", "random k ~ index([1, exp(1)]/(1 + exp(1) + 1e-50))").status != "holds"


@pytest.mark.parametrize("case", GOLDEN, ids=lambda case: case["name"])
def test_the_bundled_setting_gives_the_reference_values(case):
    matrix = Spectral(fmpq_mat([[fmpq(x) for x in row] for row in case["V"]]), [fmpq(x) for x in case["lam"]])
    instance = {
        "n": fmpq(case["n"]),
        "m": fmpq(case["m"]),
        "A": matrix,
        "v0": column([fmpq(x) for x in case["v0"]]),
    }
    wanted = f"[{case['EY2'][4]}, {case['EW2'][4]}, {case['eta'][4][1]}]"
    for t, status in ((4, "holds"), (3, "fails")):
        chain = f"[E[Y[{t}]^2], E[W[{t}]^2], eta[2, {t}]] = {wanted}"
        assert read(chain, instance=instance, head="use setting\n").status == status


@pytest.mark.parametrize("rows", [[[2, 1, 0], [1, 3, 1], [0, 1, 5]], [[2, 1, 1], [1, 2, 1], [1, 1, 2]]])
def test_irrational_and_repeated_eigenpairs(rows):
    head, instance = "given A : psd(3) with eigenpairs lam, v\n", {"A": fmpq_mat(rows)}
    rebuilt = "sum(lam[i]*v[i]*v[i]' for i in 1..3)"
    for chain, status in [
        (f"{rebuilt} = A", "holds"),
        (f"{rebuilt} = A + 1e-99*I", "fails"),
        ("lam[1] > lam[3]", "holds"),
    ]:
        assert read(chain, instance=instance, head=head).status == status


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        ("psd(2)", [[1, 1], [1, 1]], [[1, 2], [2, 1]]),
        ("pd(2)", [[2, 1], [1, 1]], [[1, 1], [1, 1]]),
        ("symmetric(2)", [[1, 2], [2, 1]], [[1, 2], [3, 1]]),
        ("projector(2)", [[1, 0], [0, 0]], [[1, 1], [0, 0]]),
        ("orthogonal(2)", [[0, 1], [1, 0]], [[1, 1], [1, -1]]),
        ("diagonal(2)", [[1, 0], [0, 2]], [[1, 0], [1, 2]]),
        ("unit(2)", [[0], [1]], [[1], [1]]),
        ("matrix(1, 2)", [[1, 2]], [[1], [2]]),
    ],
)
def test_the_kernel_checks_types_itself(kind, good, bad):
    statuses = [
        read("X = X", instance={"X": fmpq_mat(rows)}, head=f"given X : {kind}\n").status
        for rows in (good, bad)
    ]
    assert statuses == ["holds", "inadmissible"]
