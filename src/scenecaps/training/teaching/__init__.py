"""`start_from` without retraining: a classifier for each word of a user's data."""
