"""Training SG2Caps."""
