"""Figures, drawn from the data that the commands return."""
