"""The exact kernel: it evaluates a claim at one instance, and it alone can refute.

It imports no search, prover or parser.
"""
