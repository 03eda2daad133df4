"""Files to and from scene graphs, one module a format."""
