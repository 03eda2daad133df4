"""The shipped parser: its lessons, which spaCy and FACTUAL give, and its training."""
