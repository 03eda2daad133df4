"""From a sentence to its scene graph."""
