"""Training CAPSGG."""
