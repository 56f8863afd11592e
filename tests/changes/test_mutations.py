"""A seeded sample of what `python -m benchmarks.mutations` does in full."""

from dataclasses import replace
from random import Random

import pytest

from benchmarks.mutations import documents, mutations, outcome
from proofs_check.cache import FindingCache
from proofs_check.changes.preloading import preload
from proofs_check.changes.starting import editable_paper

FILES = editable_paper()


@pytest.fixture(scope="module")
def every():
    preload()
    # A claim that cites others would bring the cost of checking them all.
    alone = {claim.id for document in documents(FILES) for claim in document.claims if not claim.cited}
    return [replace(m, must=m.must & alone) for m in mutations(FILES) if m.must & alone]


@pytest.mark.parametrize("kind", ["coefficient", "sign", "transpose", "hypothesis"])
def test_mutations_are_reported_at_the_right_claim_and_step(every, kind):
    rng, cache, said = Random(kind), FindingCache(), ""
    chosen = [mutation for mutation in every if mutation.kind == kind]
    for mutation in rng.sample(chosen, len(chosen)):
        said, faults = outcome(mutation, FILES, 0.02, cache, frozenset([rng.choice(sorted(mutation.must))]))
        assert faults == []
        if said == "broke a claim":
            break
    assert said == "broke a claim"


def test_the_sweep_notices_a_wrong_claim(every):
    mutation = next(m for m in every if m.steps and m.kind == "sign" and m.start.file == "setting.claims")
    assert outcome(replace(mutation, may=frozenset()), FILES, 0.02, FindingCache(), mutation.must)[1]
