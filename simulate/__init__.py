"""Floating-point experiments on iterations with erased rows."""
