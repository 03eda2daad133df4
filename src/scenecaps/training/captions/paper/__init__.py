"""Training SG2Caps as its paper has it."""
