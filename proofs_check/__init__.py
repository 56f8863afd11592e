"""From the text of a claim to its verdict, and everything that a person sees."""
