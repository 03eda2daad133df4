"""CAPSGG: capsule networks that predict the relations between objects."""
