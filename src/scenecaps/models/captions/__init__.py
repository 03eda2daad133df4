"""SG2Caps: captions written from the scene graph alone."""
