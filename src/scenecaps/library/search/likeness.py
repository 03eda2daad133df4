"""How well a word of a graph answers a word of a query, from 0 to 1."""

from functools import lru_cache

from scenecaps.language.inflection import progressive_forms, verb_of
from scenecaps.language.lexicon import lexicon
from scenecaps.library.search.terms import plain

NARROWER, HEAD = 0.95, 0.85
BROADER = 0.25  # a "dog" may be the poodle, but is no whole answer


def is_preposition(word: str) -> bool:
    return lexicon().entry("preposition", word) is not None


def is_place(label: str) -> bool:
    entry = lexicon().noun(label)
    return bool(entry and (entry.kind == "place" or "setting" in entry.flags) and not _class_of(label))


@lru_cache(maxsize=1 << 16)
def _lineage(label: str) -> tuple[str, ...]:
    """Its usual word, and then its ever broader ones."""
    return tuple(plain(entry.word) for entry in lexicon().lineage(label)) or (label,)


@lru_cache(maxsize=1 << 16)
def _class_of(label: str) -> str | None:
    return lexicon().category(label)


def of_labels(asked: str, labels: list[str]) -> list[float]:
    """The words are `plain`."""
    words = lexicon()
    wanted, *broader = _lineage(asked)
    entry, forms = words.noun(asked), {asked, wanted, *words.plurals(asked)}
    forms |= {word for word in broader[:1] if asked in words.plurals(word)}  # "mountains" has its own entry
    near = {word for word in broader[:1] if not words.has_flag("noun", word, "vague")} | {_class_of(asked)}
    # "Ball" finds a "tennis ball" and "bale" a "hay bale", but "lion" no "sea lion".
    ending = "\0" if entry and entry.kind == "animal" else f" {asked}"

    def likeness(label: str) -> float:
        lineage = _lineage(label)
        if label in forms or lineage[0] == wanted:
            return 1.0
        if wanted in lineage:
            return NARROWER
        if label.endswith(ending) and _class_of(asked) in (None, _class_of(label)):
            return HEAD
        return BROADER if lineage[0] in near else 0.0

    return list(map(likeness, labels))


@lru_cache(maxsize=1 << 16)
def of_phrases(asked: str, words: str) -> float:
    """For predicates, actions and attributes."""
    usual = lexicon().usual
    held = (words,) if is_preposition(verb_of(words)) else progressive_forms(words)  # "runs through"
    return max(_of_forms(usual(form), usual(other)) for form in progressive_forms(asked) for other in held)


def _of_forms(asked: str, words: str) -> float:
    if asked == words:
        return 1.0
    if words.endswith(f" {asked}") or words.startswith(f"{asked} "):
        return 0.9
    entry = lexicon().entry("predicate", words)
    if (entry and asked in entry.broader) or (asked == "above" and words.split()[-1:] == ["on"]):
        return 0.7
    same_verb = verb_of(asked) == verb_of(words) and not is_preposition(verb_of(asked))
    return 0.5 if same_verb or asked.endswith(f" {words}") else 0.0
