"""The scene graph, and what every other package needs."""
