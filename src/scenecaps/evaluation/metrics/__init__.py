"""Scores of predicted graphs against true ones. Nothing here needs torch."""
