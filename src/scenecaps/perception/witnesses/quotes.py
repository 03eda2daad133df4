"""The narrator's own reading counts only where the text reader agrees. It says what the writing is on."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from scenecaps.core.graph import Writing
from scenecaps.perception.claims import Thing
from scenecaps.perception.witnesses.narrator import Reading

AGREEING = 0.9  # of the quote's letters, in runs of two or more
PART = 0.6  # a quote that is less of its entry becomes an entry of its own


def with_quotes(
    writing: Sequence[Writing], readings: Sequence[Reading]
) -> list[tuple[Writing, Thing | None]]:
    """Each entry with the thing that it is on. The first reading that has a true quote gives it."""
    found: list[tuple[Writing, Thing | None]] = [
        (one.model_copy(update={"seen_by": ["reader"]}), None) for one in writing
    ]
    quotes = ((one, quote) for one in readings for quote in one.graph.writing or ())
    for reading, quote in quotes:
        letters = _letters(quote.text)
        shares = [_shared(letters, _letters(one.text)) for one in writing]
        if letters[2:] and max(shares, default=0) >= AGREEING:
            entry = writing[place := shares.index(max(shares))]
            things = reading.things.get(-1 if quote.object is None else quote.object, [])
            quoted = entry.model_copy(update={"text": quote.text, "seen_by": ["narrator", "reader"]})
            is_whole = len(letters) >= PART * len(_letters(entry.text))
            return [(quoted, next(iter(things), None)), *found[:place], *found[place + is_whole :]]
    return found


def is_read(quote: str, writing: Sequence[Writing]) -> bool:
    """In one entry, or across neighbours."""
    letters, texts = _letters(quote), [_letters(one.text) for one in writing]
    return letters in "".join(texts) or any(_shared(letters, text) >= AGREEING for text in texts)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def _shared(quote: str, read: str) -> float:
    runs = SequenceMatcher(None, quote, read, autojunk=False).get_matching_blocks()
    return sum(run.size for run in runs if run.size > 1) / max(len(quote), 1)
