"""The graph as nodes and arrows, with the objects that have no arrow in a group below."""

from PIL import Image

from scenecaps.core.boxes import Corners
from scenecaps.drawing.canvas import FAINT, INK, MUTED, Canvas, tint
from scenecaps.drawing.layout import Size, lay_out
from scenecaps.drawing.selection import Node, Selection
from scenecaps.drawing.text import shorten, text_width, wrap

NAME_SIZE, PREDICATE_SIZE, SMALL_SIZE = 20, 17, 14
TEXT_WIDTH, CHIP_ROOM, LINE_HEIGHT = 170, 440, 20
CHIP_HEIGHT, CHIP_GAP = 30, 8


def graph_panel(selection: Selection) -> Image.Image:
    nodes, relations = selection.nodes, selection.relations
    predicates = [wrap(edge.predicate, PREDICATE_SIZE, TEXT_WIDTH, 2) or [""] for edge in relations]
    layout = lay_out(
        {key: _node_size(node) for key, node in nodes.items() if node.related},
        [(edge.subject, edge.object) for edge in relations],
        [
            (max(text_width(line, PREDICATE_SIZE) for line in lines) + 22, LINE_HEIGHT * len(lines) + 8)
            for lines in predicates
        ],
    )
    width, bottom = layout.size
    others = [node for node in nodes.values() if not node.related]
    heading_top = bottom + 32 if relations else 0
    chips = _flow([_chip_width(node) for node in others], max(width, CHIP_ROOM), heading_top + 28)
    bottom = chips[-1][3] if chips else bottom
    note = selection.omitted if nodes else "No objects"
    width = max(width, 200, text_width(note, 16), *(chip[2] for chip in chips))
    canvas = Canvas(width + 1, bottom + (40 if note else 1))

    for path in layout.paths:
        canvas.arrow(path)
    for lines, box in zip(predicates, layout.labels, strict=True):
        canvas.box(box, 14, FAINT)
        for row, line in enumerate(lines):
            canvas.text(((box[0] + box[2]) / 2, box[1] + (row + 0.5) * LINE_HEIGHT + 3), line, PREDICATE_SIZE)
    for key, box in layout.nodes.items():
        _draw_node(canvas, nodes[key], box)
    if others:
        canvas.text((0, heading_top + 10), "Other objects" if relations else "Objects", 15, MUTED, "lm")
    for node, box in zip(others, chips, strict=True):
        _draw_chip(canvas, node, box)
    canvas.text((0, bottom + 26), note, 16, MUTED, "lm")
    return canvas.finish()


def _node_text(node: Node) -> tuple[str, list[str]]:
    return shorten(node.name, NAME_SIZE, TEXT_WIDTH), wrap(node.attributes, SMALL_SIZE, TEXT_WIDTH - 30, 2)


def _node_size(node: Node) -> Size:
    name, lines = _node_text(node)
    widest = max(60, text_width(name, NAME_SIZE), *(text_width(line, SMALL_SIZE) for line in lines))
    return widest + 30, 42 + 17 * len(lines)


def _draw_node(canvas: Canvas, node: Node, box: Corners) -> None:
    name, lines = _node_text(node)
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3] - 17 * len(lines)) / 2
    canvas.box(box, 10, tint(node.colour), node.colour, 3)
    canvas.text((x, y), name, NAME_SIZE)
    for row, line in enumerate(lines):
        canvas.text((x, y + 20 + 17 * row), line, SMALL_SIZE, MUTED)


def _chip_text(node: Node) -> tuple[str, str]:
    return shorten(node.name, 16, TEXT_WIDTH), shorten(node.attributes, SMALL_SIZE, TEXT_WIDTH)


def _chip_width(node: Node) -> float:
    name, attributes = _chip_text(node)
    return 40 + text_width(name, 16) + (text_width(attributes, SMALL_SIZE) + 8 if attributes else 0)


def _draw_chip(canvas: Canvas, node: Node, box: Corners) -> None:
    name, attributes = _chip_text(node)
    x, y = box[0], box[1] + CHIP_HEIGHT / 2
    canvas.box(box, 8, FAINT)
    canvas.box((x + 10, y - 6, x + 22, y + 6), 3, node.colour)
    canvas.text((x + 29, y + 5), name, 16, INK, "ls")
    canvas.text((x + 37 + text_width(name, 16), y + 5), attributes, SMALL_SIZE, MUTED, "ls")


def _flow(widths: list[float], room: float, top: float) -> list[Corners]:
    """Chips in rows, like words on a page."""
    boxes, x = [], 0.0
    for width in widths:
        if x + width > room:
            x, top = 0, top + CHIP_HEIGHT + CHIP_GAP
        boxes.append((x, top, x + width, top + CHIP_HEIGHT))
        x += width + CHIP_GAP
    return boxes
