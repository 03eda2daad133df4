"""Captions as words, and words as a sentence."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from scenecaps.language.lexicon import lexicon

UNKNOWN = 1
PLACEHOLDER = "<thing>"  # a label and a word of the recipes with `edits`; no search writes it
SPECIAL_WORDS = ("<end>", "<unk>")

# Words that need something after them, however often a cut-off training caption ended on one.
DANGLING = frozenset(entry.word for entry in lexicon().flagged("dangling"))


def tokenize(caption: str) -> list[str]:
    return re.findall(r"[^\W_]+(?:['-][^\W_]+)*", caption.lower())


def frequent_words(captions: Iterable[Sequence[str]], min_count: int) -> list[str]:
    counts = Counter(word for caption in captions for word in caption)
    return [*SPECIAL_WORDS, *sorted(word for word, count in counts.items() if count >= min_count)]


def closing_words(captions: Sequence[Sequence[str]], words: Sequence[str]) -> list[str]:
    """The words that close a caption in at least one of a hundred uses."""
    uses = Counter(word for caption in captions for word in caption)
    closes = Counter(caption[-1] for caption in captions)
    return [word for word in words if closes[word] >= max(uses[word] / 100, 1) and word not in DANGLING]


def sentence(words: Sequence[str]) -> str:
    text = " ".join(words)
    return f"{text[0].upper()}{text[1:]}."
