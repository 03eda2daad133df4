"""The figures on speed in docs/results.md."""
