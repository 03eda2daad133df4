"""The names that a query or a caption can hold, and the keys under which a caption's words are found."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from functools import cache, lru_cache

from scenecaps.core.graph import plain_label
from scenecaps.language.finder import Nouns
from scenecaps.language.inflection import is_progressive, progressive, words_of
from scenecaps.language.lexicon import NOUN_KINDS, lexicon

VERB = "¬"  # starts the key of a word that is no known name
PROPER = "§"  # starts the key of a proper name


def plain_text(text: str) -> str:
    """Without case, accents and punctuation: "Double-Decker" is "double decker"."""
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", plain_label(text))
        text = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return " ".join(words_of(text))


plain = lru_cache(maxsize=1 << 16)(plain_text)  # for labels, which recur


@cache
def _usual_names() -> Nouns:
    nouns = [entry for entry in lexicon().entries if entry.kind in NOUN_KINDS]
    names = {plain(name): entry.word for entry in nouns for name in entry.synonyms}
    return _with_starts(names | {plain(entry.word): entry.word for entry in nouns})


def _with_starts(names: dict[str, str]) -> Nouns:
    """People say "double decker" for the bus."""
    starts = {start: word for name, word in names.items() if (start := name.rpartition(" ")[0]).count(" ")}
    return Nouns({start: word for start, word in starts.items() if not is_known(start.split()[-1])} | names)


def all_names(labels: Collection[str] = ()) -> Nouns:
    """The lexicon's names and these labels, each with its usual word."""
    return _usual_names() | _with_starts({label: label for label in labels}) if labels else _usual_names()


def load_words() -> None:
    """All that reading a query needs. It takes as long as loading a large index."""
    _usual_names()
    progressive("ride")


def is_known(word: str) -> bool:
    return bool(lexicon().noun(word)) or is_empty_word(word)


def is_empty_word(word: str) -> bool:
    return any(lexicon().entry(part, word) for part in ("function", "preposition"))


@lru_cache(maxsize=1 << 16)
def word_key(word: str) -> str:
    """The same for "ride", "rides" and "riding", and for a noun and its plural."""
    return VERB + (word if is_progressive(word) or is_empty_word(word) else progressive(word))


def pieces_of(text: str, names: Nouns) -> Iterator[tuple[str, str | None]]:
    """Each name of a plain text with its usual word, and each other word with None."""
    start = 0
    for noun in names.find(text):
        yield from ((word, None) for word in text[start : noun.start].split())
        yield text[noun.start : noun.end], noun.kind
        start = noun.end
    yield from ((word, None) for word in text[start:].split())


def proper_forms(name: str) -> list[str]:
    """The whole name comes first. "Sarah Wood" is also found as "Sarah", but not as "wood"."""
    words = plain(name).split()
    parts = [word for place, word in enumerate(words) if not (is_known if place else is_empty_word)(word)]
    return list(dict.fromkeys(filter(None, [plain(name), *parts])))


def caption_keys(text: str, proper_names: Collection[str] = ()) -> Iterator[str]:
    """In the caption's order. A girl called Lily is no flower."""
    either = "|".join(map(re.escape, sorted(proper_names, key=len, reverse=True)))
    for place, piece in enumerate(re.split(rf"\b({either})\b", text) if either else [text]):
        yield from (PROPER + form for form in proper_forms(piece)) if place % 2 else _common_keys(piece)


def _common_keys(text: str) -> Iterator[str]:
    """A name is one key, so that a "hot dog" is no dog."""
    for words, name in pieces_of(plain_text(text), all_names()):
        if name:
            yield plain(name)
            yield from _keys_within(words)
        elif not lexicon().has_flag("function", words, "filler"):
            yield word_key(words)


@lru_cache(maxsize=1 << 14)
def _keys_within(name: str) -> tuple[str, ...]:
    """A "birthday cake" speaks of a birthday, and "rides" may be a verb."""
    *first, last = name.split()
    entries = ((word, lexicon().noun(word)) for word in first)
    keys = [
        entry.word if entry else word_key(word)
        for word, entry in entries
        if not entry or entry.kind == "place"
    ]
    return tuple(keys) if first else (word_key(last),)
