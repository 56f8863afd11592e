"""A seeded sample of what `python -m benchmarks.mutations` does in full."""

from dataclasses import replace
from random import Random

import pytest

from benchmarks.mutations import mutations, outcome
from proofs_check.cache import FindingCache
from proofs_check.changes.preloading import preload
from proofs_check.changes.starting import editable_paper

FILES = editable_paper()


@pytest.fixture(scope="module")
def every():
    preload()
    return mutations(FILES)


@pytest.mark.parametrize("kind", ["coefficient", "sign", "transpose", "hypothesis"])
def test_mutations_are_reported_at_the_right_claim_and_step(every, kind):
    rng, cache, broken = Random(kind), FindingCache(), 0
    chosen = [mutation for mutation in every if mutation.kind == kind and mutation.must]
    for mutation in rng.sample(chosen, len(chosen)):
        said, faults = outcome(mutation, FILES, 0.02, cache, frozenset([rng.choice(sorted(mutation.must))]))
        assert faults == []
        if (broken := broken + (said == "broke a claim")) == 2:
            break
    assert broken == 2


def test_the_sweep_notices_a_wrong_claim(every):
    mutation = next(m for m in every if m.steps and m.kind == "sign")
    assert outcome(replace(mutation, may=frozenset()), FILES, 0.02, FindingCache(), mutation.must)[1]
