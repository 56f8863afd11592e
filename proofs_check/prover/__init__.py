"""Proofs for all sizes and values. A step that is not proved may still be true: only the kernel refutes."""

from collections.abc import Collection
from contextlib import suppress

from proofs_check.language.model import Claim
from proofs_check.prover.chains import Chain
from proofs_check.prover.closed_forms import correction
from proofs_check.prover.errors import Exhausted, Stuck
from proofs_check.prover.setting import SEARCH_WORK, Setting, new_session
from proofs_check.prover.solver import unsatisfiable
from proofs_check.results import Proof

__all__ = ["contradictory", "correction", "prove"]


def prove(claim: Claim, proved: Collection[str] = (), skip: Collection[int] = ()) -> list[Proof]:
    """A proof or an obstacle for each step, and then for the chain's two ends.

    `proved` names the cited claims that may be used; `skip` holds places in the result not worth trying.
    Contradictory hypotheses prove anything, so the caller must also exhibit an admissible instance.

    >>> from proofs_check.loading import load_text
    >>> claim = load_text('''
    ... given n, m : integer where n >= 1, 0 <= m <= n
    ... random P ~ subset(n, m)
    ... claim mean
    ...   show E[P] = m/n*I
    ... ''').claims[0]
    >>> [proof.proved for proof in prove(claim)]
    [True, True]
    """
    with new_session() as session:
        chain, count = Chain(claim, proved, session), len(claim.steps)
        chain.prove([place for place in range(count) if place not in skip])
        steps = [chain.result(place) for place in range(count)]
        if count == 1:
            return steps * 2
        if all(step.proved for step in steps):
            rests_on = tuple({name: None for step in steps for name in step.rests_on})
            return [*steps, Proof(True, ("Transitivity: every step of the chain is proved.",), rests_on)]
        chain.prove([count] * (count not in skip))
        return [*steps, chain.result(count)]


def contradictory(claim: Claim) -> bool:
    """Whether the hypotheses are proved to have no instance."""
    with new_session(2 * SEARCH_WORK) as session, suppress(Stuck, Exhausted, RecursionError):
        ctx = Setting(claim, session).reader().ctx
        ground = [fact.condition for fact in ctx.facts if fact.is_ground and not fact.condition.free]
        return unsatisfiable(ctx, ground)
    return False
