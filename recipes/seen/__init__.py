"""The shipped captioner's last stage, on the graphs that `describe` makes."""
