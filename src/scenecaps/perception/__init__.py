"""From a photo to a graph: witnesses propose claims, one model scores them, and one selection picks."""
