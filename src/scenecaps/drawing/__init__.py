"""A scene graph beside its photo, as one picture."""

from scenecaps.drawing.picture import draw

__all__ = ["draw"]
