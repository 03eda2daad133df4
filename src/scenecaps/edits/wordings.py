"""Whether a sentence's word says what a graph's word does."""

import re

from scenecaps.core.graph import plain_label
from scenecaps.language.inflection import is_progressive, progressive_forms, words_of
from scenecaps.language.lexicon import lexicon

_AROUND_A_PLACE = re.compile(r"^((in|on|at|during) )?((an?|the) )?| of$")


def noun_key(label: str | None) -> str:
    """The same for a noun's synonyms and its plural."""
    words = plain_label(label or "")
    entry = lexicon().noun(words)
    if entry and any(words == name or words in lexicon().plurals(name) for name in entry.names):
        return entry.word
    return words.removesuffix("s") if lexicon().is_plural(words) else words


def verb_key(words: str) -> str:
    """The same for "sits on" and "sitting on", and for "beside" and "next to"."""
    words = lexicon().usual(re.sub("^(is|are) ", "", plain_label(words)))
    verb = words.partition(" ")[0]
    is_inflected = not (is_progressive(verb) or is_preposition(verb) or lexicon().entry("look", words))
    return lexicon().usual(progressive_forms(words)[-1]) if is_inflected else words


def setting_key(label: str) -> str:
    """The same for "night" and "at night"."""
    return noun_key(_AROUND_A_PLACE.sub("", plain_label(label)))


def is_preposition(word: str) -> bool:
    return lexicon().entry("preposition", word) is not None


def says_noun(said: str | None, label: str | None) -> bool:
    entry = lexicon().noun(label)
    return noun_key(said) == noun_key(label) or bool(entry and plain_label(said or "") in entry.said)


def says_predicate(said: str, predicate: str) -> bool:
    """Any relation implies "with", and some another preposition, as "wearing" does "in"."""
    entry = lexicon().entry("predicate", verb_key(predicate))
    implied = (*entry.said, *filter(is_preposition, entry.broader)) if entry else ()
    return verb_key(said) in ("with", verb_key(predicate), *implied)


def is_broader(word: str | None, label: str | None) -> bool:
    """As "animal" is than "dog", and "racket" than "tennis racket"."""
    above = (entry.word for entry in lexicon().lineage(label))
    is_head = noun_key(label).endswith(f" {noun_key(word)}") and not lexicon().category(word)
    return not says_noun(word, label) and (noun_key(word) in above or is_head)


def sort_of(label: str | None) -> str:
    """ "person", "animal", "place" or "thing"."""
    entry = lexicon().noun(label)
    return entry.kind if entry else "thing"


def puts_in(preposition: str, place: str) -> bool:
    """Whether it says only that the scene is there, as "on" does of a beach and "behind" does not."""
    entry = lexicon().noun(place)
    own = (form.split()[0] for form in entry.placed) if entry else ()
    return preposition in ("in", "on", "with", *own)


def holds(text: str, words: str) -> bool:
    """Whether the text has each of these words, in any form."""
    keys = {key(word) for word in words_of(text) for key in (noun_key, verb_key)}
    return all(noun_key(word) in keys or verb_key(word) in keys for word in words_of(words))
