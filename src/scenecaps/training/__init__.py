"""One training loop for every part. Needs the `train` extra."""
