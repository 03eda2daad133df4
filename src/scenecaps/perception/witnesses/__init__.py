"""Each proposes claims, and weighs those of all. None writes to the graph."""
