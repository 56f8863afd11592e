"""The two ways in which an attempt at a proof ends early. Neither leaves the prover."""


class Stuck(Exception):
    """A side condition was not proved, or no rule reads this expression. The message says which."""


class Exhausted(Exception):
    """The work allowed for this attempt is spent."""
