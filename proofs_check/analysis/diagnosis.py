"""Which of the paper's hypotheses a matrix meets, and what still holds where it does not."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from proofs_check.errors import BadInput


class Finding(NamedTuple):
    kind: str
    message: str


def check_symmetry(matrix: Any, rounding: float = 0.0) -> list[Finding]:
    """Refuse a dense or sparse matrix that is asymmetric beyond `rounding`, the error of one entry."""
    with np.errstate(over="ignore"):
        difference = abs(matrix - matrix.T)
    if (worst := float(difference.max())) == 0:
        return []
    i, j = np.unravel_index(difference.argmax(), difference.shape)
    where = f"A[{i + 1},{j + 1}] = {float(matrix[i, j])!r} but A[{j + 1},{i + 1}] = {float(matrix[j, i])!r}"
    if worst > 2 * rounding + _noise(matrix.shape[0]) * float(abs(matrix).max()):
        raise BadInput(
            f"the matrix is not symmetric, beyond rounding: {where}. Lemmas 1 to 7 and Theorem 1 need "
            "orthogonal eigenvectors and do not apply; Lemmas 8, 9 and 10 do not involve A. If you mean "
            "(A + Aᵀ)/2, or AᵀA for a data matrix, save that and give it instead"
        )
    return [
        Finding("asymmetric-within-rounding", f"{where}. That asymmetry is rounding, so (A + Aᵀ)/2 is used.")
    ]


def _noise(n: int) -> float:
    return (4 + math.sqrt(n)) * 2.0**-52


def check_spectrum(
    eigenvalues: Sequence[float], n: int, rounding: float = 0.0, *, has_gap: bool | None = None
) -> list[Finding]:
    """What is amiss with an n×n matrix. `eigenvalues` need hold only the two at each end.

    They may share a scale with `rounding`. `has_gap` is for a caller who knows that exactly.
    """
    top, second, *_ = sorted(eigenvalues, key=lambda value: (-abs(value), -value))
    lowest = min(value / top for value in eigenvalues)
    gap, noise = 1 - abs(second / top), 8 * _noise(n)
    blur, findings = n * rounding / abs(top), []
    if top < 0:
        findings.append(
            Finding(
                "negative",
                "The eigenvalue of largest magnitude is negative. The paper orders eigenvalues by magnitude, "
                "so it is λ₁, and every squared quantity is that of -A.",
            )
        )
    if lowest < -noise - blur:
        findings.append(
            Finding(
                "indefinite",
                f"The matrix is indefinite, not PSD: an eigenvalue is {lowest:.3g}·λ₁. The exact curves, "
                "Lemma 1 and the random-start bound still hold, with eigenvalues ordered by magnitude. "
                "Lemmas 2, 5, 6 and 7 and Theorem 1 do not apply; their formulas are shown, and may fail.",
            )
        )
    elif lowest < -noise:
        findings.append(
            Finding(
                "indefinite-within-rounding",
                f"An eigenvalue is {lowest:.3g}·λ₁: the matrix is indefinite as written, but within the "
                "rounding of its digits from a PSD one. It is used unchanged, but η is checked with such "
                "eigenvalues at 0.",
            )
        )
    if not (gap > noise if has_gap is None else has_gap):
        findings.append(
            Finding(
                "no-gap",
                "There is no eigengap: |λ₂| = |λ₁|, to working precision. The exact curves and Lemma 1 still "
                "hold, with Δ̃ = 1. Lemmas 2 and 6 and Theorem 1 divide by 1 - Δ² and do not apply. If λ₁ is "
                "repeated, v₁ is the start's direction within its eigenspace.",
            )
        )
    elif gap <= noise + 2 * blur:
        findings.append(
            Finding(
                "gap-within-rounding",
                "The eigengap is within the rounding of the matrix's digits. The results are those of the "
                "numbers as written; the matrix that they round may have another v₁, or no gap.",
            )
        )
    return findings
