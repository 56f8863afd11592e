"""The experiments of both papers as plain data, their text, and verdicts on the empirical claims."""
