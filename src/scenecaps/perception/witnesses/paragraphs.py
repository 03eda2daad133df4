"""Which lines of text belong together, and in which order they are read.

A line is its 4 x (x, y) corners, clockwise from its text's top left. It may run in any direction.
"""

from collections.abc import Sequence

import numpy as np

MIN_ALIGNMENT = 0.9  # the cosine between two lines of one paragraph
MAX_HEIGHT_RATIO = 2.5
# In heights of the lower of two lines.
MAX_WORD_GAP, MAX_LINE_GAP, SAME_ROW = 1.0, 0.8, 0.5


def paragraphs(lines: Sequence[np.ndarray]) -> list[list[int]]:
    """The lines' positions, by sign or paragraph. Both levels are in reading order."""
    groups: list[list[int]] = []
    for number, line in enumerate(lines):
        near = [group for group in groups if any(_are_neighbours(line, lines[other]) for other in group)]
        groups = [group for group in groups if group not in near]
        groups.append([number, *(other for group in near for other in group)])
    groups = [[group[one] for one in _reading_order([lines[one] for one in group])] for group in groups]
    return [groups[one] for one in _reading_order([lines[group[0]] for group in groups])]


def _are_neighbours(a: np.ndarray, b: np.ndarray) -> bool:
    if _axes([a])[0] @ _axes([b])[0] < MIN_ALIGNMENT:
        return False
    level = _levelled([a, b])
    starts, ends = level.min(axis=1), level.max(axis=1)
    low, high = sorted((ends - starts)[:, 1])
    beside, below = (starts.max(axis=0) - ends.min(axis=0)) / low  # negative where they overlap
    is_near = beside < MAX_WORD_GAP if below < -SAME_ROW else (beside < 0 and below < MAX_LINE_GAP)
    return bool(is_near and high < MAX_HEIGHT_RATIO * low)


def _reading_order(lines: Sequence[np.ndarray]) -> list[int]:
    if not lines:
        return []
    level = _levelled(lines)
    across, down = level.mean(axis=1).T
    heights = np.ptp(level[:, :, 1], axis=1)
    rows: list[list[int]] = []
    for one in down.argsort().tolist():
        first = rows[-1][0] if rows else one
        if rows and down[one] - down[first] < SAME_ROW * min(heights[one], heights[first]):
            rows[-1].append(one)
        else:
            rows.append([one])
    return [one for row in rows for one in sorted(row, key=lambda one: across[one])]


def _axes(lines: Sequence[np.ndarray]) -> np.ndarray:
    """Unit vectors along the lines and down from them. A long line counts for more."""
    x, y = np.sum([line[1] - line[0] for line in lines], axis=0)
    angle = np.arctan2(y, x)
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def _levelled(lines: Sequence[np.ndarray]) -> np.ndarray:
    return np.array(lines) @ _axes(lines).T  # lines x 4 x (along, down)
