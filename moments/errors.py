"""Refusals. The command line prints any of them as a message and exits with status 2."""


class Refusal(ValueError):
    """The input cannot be used; the message names the cause and what to try."""


class InvalidParameter(Refusal):
    """A parameter lies outside its domain."""


class TooLarge(Refusal):
    """The input is past a stated limit; the message gives the estimate."""
