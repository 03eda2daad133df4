"""Training the attribute model."""
