"""Words that a user taught: a small classifier for each, beside the frozen networks."""
