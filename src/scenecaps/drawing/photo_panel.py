"""The photo with its labelled boxes."""

from collections.abc import Sequence

from PIL import Image

from scenecaps.core.boxes import Corners, area, fractions, intersection
from scenecaps.drawing.canvas import FAINT, Canvas, ink_on
from scenecaps.drawing.selection import Node
from scenecaps.drawing.text import shorten, text_width

LONG_SIDE, MAX_HEIGHT, MIN_SIDE = 760, 680, 160
LABEL_SIZE, LABEL_HEIGHT, LABEL_PADDING = 16, 23, 6


def photo_panel(photo: Image.Image, frame: tuple[int, int], nodes: Sequence[Node]) -> Image.Image:
    """`frame` is the size of the photo on which the boxes were measured."""
    # A panorama gets more width, or its objects would be specks.
    room = LONG_SIDE * (1.4 if photo.width > 2.5 * photo.height else 1)
    scale = min(room / photo.width, MAX_HEIGHT / photo.height)
    width, height = (max(round(side * scale), 1) for side in photo.size)
    # A mat around a sliver of a photo leaves room for labels.
    panel = Image.new("RGB", (max(width, MIN_SIDE), max(height, MIN_SIDE)), FAINT)
    left, top = (panel.width - width) // 2, (panel.height - height) // 2
    panel.paste(photo.resize((width, height), Image.Resampling.LANCZOS, reducing_gap=2), (left, top))

    boxed = []
    for node in nodes:
        if node.box is not None:
            x1, y1, x2, y2 = fractions(node.box, frame)
            boxed.append((node, (left + x1 * width, top + y1 * height, left + x2 * width, top + y2 * height)))
    canvas = Canvas(*panel.size)
    for node, box in reversed(boxed):
        canvas.box(box, 2, None, node.colour, 3 if node.related else 2)
    labels: list[Corners] = []
    # Small boxes choose first, as they have the fewest places for a label.
    for node, box in sorted(boxed, key=lambda pair: area(pair[1])):
        name = shorten(node.name, LABEL_SIZE, min(200, panel.width - 2 * LABEL_PADDING))
        label_width = text_width(name, LABEL_SIZE) + 2 * LABEL_PADDING
        label = place_label(box, label_width, panel.size, labels, [other for _, other in boxed])
        labels.append(label)
        canvas.box(label, 3, node.colour)
        at = (label[0] + LABEL_PADDING, label[1] + LABEL_HEIGHT / 2)
        canvas.text(at, name, LABEL_SIZE, ink_on(node.colour), "lm")
    overlay = canvas.finish()
    panel.paste(overlay, mask=overlay)
    return panel


def place_label(
    box: Corners, width: float, bounds: tuple[int, int], labels: Sequence[Corners], boxes: Sequence[Corners]
) -> Corners:
    """The spot on the box's outline that hides the least of other labels and of small objects."""
    x1, y1, x2, y2 = box
    above, below = y1 - LABEL_HEIGHT + 2, y2 - 2
    corners = [(x, y) for y in (above, y1, below, y2 - LABEL_HEIGHT) for x in (x1, x2 - width)]
    corners += [
        (x, y) for y in (y1, (above + below) / 2, y2 - LABEL_HEIGHT) for x in (x2 - 2, x1 - width + 2)
    ]
    # In a crowd, a label may stack on one that is already there.
    touching = [label for label in labels if intersection(label, (x1, above, x2, below + LABEL_HEIGHT))]
    corners += [(x1, y) for label in touching for y in (label[1] - LABEL_HEIGHT, label[3])]
    inside = [
        (min(max(x, 0), bounds[0] - width), min(max(y, 0), bounds[1] - LABEL_HEIGHT)) for x, y in corners
    ]
    spots = [(x, y, x + width, y + LABEL_HEIGHT) for x, y in inside]

    def cost(spot: Corners) -> float:
        hidden = sum(intersection(spot, other) / (area(other) + 1) for other in boxes)
        return sum(intersection(spot, label) for label in labels) + hidden + 0.03 * spots.index(spot)

    return min(spots, key=cost)
