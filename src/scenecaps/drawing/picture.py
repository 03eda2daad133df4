"""Puts the photo, the graph and the caption together."""

from PIL import Image

from scenecaps.core.display import writing_words
from scenecaps.core.graph import SceneGraph
from scenecaps.drawing.canvas import INK, MUTED, WHITE, Canvas
from scenecaps.drawing.graph_panel import graph_panel
from scenecaps.drawing.photo_panel import photo_panel
from scenecaps.drawing.selection import select
from scenecaps.drawing.text import wrap
from scenecaps.language.relabelling import with_names_apart

MARGIN, GUTTER = 32, 44
LETTER = 13  # the width of a capital in the footer's small lines, as signs have


def draw(graph: SceneGraph, photo: Image.Image) -> Image.Image:
    """The upright RGB photo with its boxes, the graph beside it, and the caption and other words below."""
    selection = select(with_names_apart(graph))
    left = photo_panel(photo, graph.size or photo.size, list(selection.nodes.values()))
    right = graph_panel(selection)
    width, height = left.width + GUTTER + right.width, max(left.height, right.height)
    footer = _footer(graph, width)

    picture = Image.new("RGB", (width + 2 * MARGIN, height + footer.height + 2 * MARGIN), WHITE)
    picture.paste(left, (MARGIN, MARGIN + (height - left.height) // 2))
    picture.paste(right, (MARGIN + left.width + GUTTER, MARGIN + (height - right.height) // 2), right)
    picture.paste(footer, (MARGIN, MARGIN + height), footer)
    return picture


def _footer(graph: SceneGraph, width: int) -> Image.Image:
    caption = graph.caption.text if graph.caption else ""
    setting = "Setting: " + ", ".join(tag.label for tag in graph.setting) if graph.setting else ""
    lines = [(line, 30, INK) for line in wrap(caption, 30, width, 3)]
    lines += [(line, 19, MUTED) for line in wrap(setting, 19, width, 1)]
    writing = "Writing: " + ", ".join(writing_words(graph, 2 * width // LETTER)) if graph.writing else ""
    lines += [(line, 19, MUTED) for line in wrap(writing, 19, width, 3)]
    top = 20 if lines else 1
    canvas = Canvas(width, top + sum(size + 12 for _, size, _ in lines))
    for line, size, colour in lines:
        canvas.text((0, top + size), line, size, colour, "ls")
        top += size + 12
    return canvas.finish()
