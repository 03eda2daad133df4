"""A new reading of a picture's writing, fitted around the lines that a person changed or deleted."""

from collections.abc import Sequence

from scenecaps.core import boxes
from scenecaps.core.boxes import Corners
from scenecaps.core.graph import Writing, plain_label
from scenecaps.edits.work import Work

SAME_PLACE = 0.5  # the share of the smaller box that both cover, since a reader may split or join lines


def merged_writing(
    old: Sequence[Writing], fresh: Sequence[Writing], work: Work, *, photo_changed: bool
) -> list[Writing]:
    """A person's line stands in the new reading's order where that has its place, and else at the end."""
    persons = {id(part) for _, part in (*work.facts, *work.noted)}
    untouched = {(plain_label(one.text), one.box) for one in old if id(one) not in persons}
    # The boxes of slanted lines overlap, so a line that is read as before is nobody's neighbour to lose.
    free = {
        at: (words, one.box)
        for at, one in enumerate(fresh)
        for words in [plain_label(one.text)]
        if not any(text == words and (box == one.box or _overlap(box, one.box)) for text, box in untouched)
    }

    def take(text: str, box: Corners | None) -> list[int]:
        there = [at for at, (_, other) in free.items() if _overlap(box, other)]
        same = (
            at
            for at, (words, other) in free.items()
            if words == plain_label(text) and (photo_changed or not (box and other))
        )
        taken = there or list(same)[:1]
        for at in taken:
            del free[at]
        return taken

    lines, added = dict(enumerate(fresh)), []
    for one in (one for one in old if id(one) in persons):
        places = take(one.text, one.box)
        for at in places[1:]:
            del lines[at]
        if places:
            lines[places[0]] = one
        else:
            added.append(one)
    for fact in sorted(work.deleted, key=str):
        match fact:
            case ("writing", str(text), tuple() | None as box, _):
                for at in take(text, box):
                    del lines[at]
    return [*lines.values(), *added]


def _overlap(one: Corners | None, other: Corners | None) -> bool:
    if not (one and other):
        return False
    return max(boxes.share_inside(one, other), boxes.share_inside(other, one)) >= SAME_PLACE
