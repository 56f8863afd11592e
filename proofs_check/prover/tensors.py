"""Given vectors and matrices, their eigenpairs, and the other atoms that have entries."""

from __future__ import annotations

from proofs_check.prover.context import Context
from proofs_check.prover.values import Head, Value

SYMMETRIC = ("symmetric", "psd", "pd", "projector")
MEMBER = Head("member", idempotent=True)  # Of (width, i, k): whether row i is in block k.


class Tensor(Head):
    """Its type is one of the language's, or `eigenvalues`. A diagonal matrix is kept as a vector."""

    def __init__(
        self, ctx: Context, name: str, type: str, *sizes: Value, owner: Tensor | None = None
    ) -> None:
        super().__init__("entry", name, next(ctx.session.serials))
        self.type, self.sizes, self.owner = type, sizes, owner
        self.symmetric = type in SYMMETRIC
        self.idempotent = type == "eigenvalues" and owner is not None and owner.type == "projector"
        if self.symmetric:
            # Every symmetric matrix has sorted eigenpairs, whether or not the claim names them.
            self.eigenvalues = Tensor(ctx, f"eigenvalues({name})", "eigenvalues", sizes[0], owner=self)
            self.eigenvectors = Tensor(ctx, f"eigenvectors({name})", "orthogonal", *sizes, owner=self)


def type_of(head: Head) -> str:
    return head.type if isinstance(head, Tensor) else ""


def symmetric_in(*values: Value) -> list[Tensor]:
    """The symmetric givens whose entries or eigenpairs occur."""
    tensors = {head.owner or head for value in values for head in value.heads if isinstance(head, Tensor)}
    return sorted((tensor for tensor in tensors if tensor.symmetric), key=lambda tensor: tensor.key)
