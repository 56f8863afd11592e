"""Random streams that depend on the seed, their purpose and the trial, and on nothing else."""

import numpy as np

from moments.parameters import whole

_PURPOSES = ("matrix", "start", "masks", "code", "delays")


def stream(seed: int, purpose: str, trial: int = 0) -> np.random.Generator:
    key = (_PURPOSES.index(purpose), whole("trial", trial))
    return np.random.default_rng(np.random.SeedSequence(whole("seed", seed, 0), spawn_key=key))
