"""Rational unit vectors, orthogonal matrices and spectra, exact by construction."""

from collections.abc import Iterable, Sequence

from flint import fmpq, fmpq_mat

Rational = int | fmpq


def column(entries: Sequence[Rational]) -> fmpq_mat:
    return fmpq_mat(len(entries), 1, list(entries))


def diagonal(entries: Sequence[Rational]) -> fmpq_mat:
    matrix = fmpq_mat(len(entries), len(entries))
    for i, entry in enumerate(entries):
        matrix[i, i] = entry
    return matrix


def identity(n: int) -> fmpq_mat:
    return diagonal([1] * n)


def reflection(normal: Sequence[Rational]) -> fmpq_mat:
    """The reflection that negates `normal`; the identity if that is zero."""
    u = column(normal)
    square = (u.transpose() * u)[0, 0]
    if square == 0:
        return identity(len(normal))
    return identity(len(normal)) - u * u.transpose() * (2 / square)


def orthogonal(n: int, normals: Iterable[Sequence[Rational]]) -> fmpq_mat:
    """A product of reflections. Every rational orthogonal matrix is a product of at most n."""
    product = identity(n)
    for normal in normals:
        product *= reflection(normal)
    return product


def unit_vector(normal: Sequence[Rational]) -> fmpq_mat:
    """The first axis, reflected. Every rational unit vector arises so.

    >>> unit_vector([1, -2]).entries()
    [3/5, 4/5]
    """
    return reflection(normal) * column([1] + [0] * (len(normal) - 1))


def with_spectrum(eigenvectors: fmpq_mat, eigenvalues: Sequence[Rational]) -> fmpq_mat:
    """V Diag(lam) V', with the eigenvectors as the columns of V."""
    return eigenvectors * diagonal(eigenvalues) * eigenvectors.transpose()
