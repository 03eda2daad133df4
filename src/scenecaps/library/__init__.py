"""Runs over many photos or records, and search in their results."""
