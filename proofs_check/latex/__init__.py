"""Claims straight from a LaTeX manuscript.

`scanner` finds the displays and the `%:` lines, and `macros` expands them. `atoms` reduces a display to what
it prints, and `clauses` cuts that into statements. `formulas` reads each as the tree that a `.claims` file
would give, and `manuscript` hands the trees to the checker that both front ends share.
"""

from proofs_check.latex.manuscript import read_manuscript
from proofs_check.latex.transcript import reading

__all__ = ["read_manuscript", "reading"]
