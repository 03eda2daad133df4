"""Training the interaction model."""
