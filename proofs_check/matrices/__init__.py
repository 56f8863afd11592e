"""Matrices and start vectors from users' files. Begin at `proofs_check.matrices.read`."""
