"""What a person made of a record, and the one merge that keeps it."""
