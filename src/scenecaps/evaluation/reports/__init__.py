"""From files of truth and predictions to a report."""
