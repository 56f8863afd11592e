"""Options of every command that takes a matrix. `matrices.source.choose_matrix` reads them."""

from pathlib import Path
from typing import Annotated

from typer import Option

Matrix = Annotated[
    Path | None,
    Option("--matrix", metavar="FILE", help="A .npy, .npz, Matrix Market or delimited text file."),
]
Start = Annotated[
    Path | None,
    Option("--start", metavar="FILE", help="The start vector, scaled to length 1. Default: random."),
]
Bulk = Annotated[
    str | None,
    Option(
        "--ensemble",
        metavar="NAME",
        help="Without a file, the shape of λ₂…λₙ: uniform (default), semicircle, flat, rank-2 or power-law.",
    ),
]
Size = Annotated[int | None, Option("--n", help="The ensemble's size. Default: 1000.")]
Ratio = Annotated[float | None, Option("--ratio", help="The ensemble's λ₂/λ₁. Default: 0.9.")]
Top = Annotated[float | None, Option("--top", help="The ensemble's λ₁. Default: 1.")]
Eigenvectors = Annotated[
    str | None,
    Option("--eigenvectors", metavar="NAME", help="haar (default), localised, cosine or axes."),
]
Spectrum = Annotated[
    str | None, Option("--spectrum", metavar="LIST", help="All the ensemble's eigenvalues, as in 1,0.9,1/2.")
]
Seed = Annotated[int, Option("--seed", help="Fixes every random draw.")]
