"""Arithmetic on single [x1, y1, x2, y2] boxes."""

Corners = tuple[float, float, float, float]


def area(box: Corners) -> float:
    return max(box[2] - box[0], 0.0) * max(box[3] - box[1], 0.0)


def intersection(a: Corners, b: Corners) -> float:
    return area((max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])))


def iou(a: Corners, b: Corners) -> float:
    shared = intersection(a, b)
    return shared / (area(a) + area(b) - shared) if shared else 0.0


def share_inside(inner: Corners, outer: Corners) -> float:
    """The part of `inner` that `outer` covers, from 0 to 1."""
    shared = intersection(inner, outer)
    return shared / area(inner) if shared else 0.0


def gap(a: Corners, b: Corners) -> float:
    """The distance between the nearest edges, along the axis where it is larger; 0 if the boxes touch."""
    return max(a[0] - b[2], b[0] - a[2], a[1] - b[3], b[1] - a[3], 0.0)


def fractions(box: Corners, size: tuple[int, int]) -> Corners:
    """A pixel box as fractions of the photo's width and height, clipped to the photo."""
    x1, y1, x2, y2 = (min(max(value / side, 0.0), 1.0) for value, side in zip(box, size * 2, strict=True))
    return x1, y1, x2, y2
