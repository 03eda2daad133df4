"""The words of a richer graph: finer names for objects, the setting, and what a neutral graph leaves out."""

from functools import cache

from scenecaps.core.graph import SceneGraph
from scenecaps.language.nouns import (
    SYNONYMS,
    Nouns,
    coco_class,
    indefinite_article,
    is_person,
    plural,
    plurals,
    words_of,
)

# Guesses at a person's gender or age, which a neutral graph and caption do without.
_GENDER_AND_AGE = """man woman boy girl guy lady gentleman male female child kid baby toddler infant teen
    teenager adult father mother dad mom son daughter brother sister grandmother grandfather grandma grandpa
    husband wife bride groom businessman businesswoman policeman fireman cowboy waiter waitress young
    younger old older elderly little aged teenage senior youth youngster he she him his her hers himself
    herself"""
# What no caption may infer from a photo.
_SENSITIVE = """african asian caucasian chinese hispanic indian japanese korean latino mexican oriental arab
    ethnic amish buddhist catholic christian hindu jewish muslim monk nun priest religious disabled
    handicapped blind sick injured fat obese overweight skinny pregnant homeless"""
_WITHOUT_ARTICLE = "dirt food fries fruit graffiti grass hay rain sand snow soup stairs water"


def _with_plurals(text: str) -> frozenset[str]:
    return frozenset(form for word in text.split() for form in (word, f"{word}'s", *plurals(word)))


GENDER_AND_AGE, SENSITIVE = _with_plurals(_GENDER_AND_AGE), _with_plurals(_SENSITIVE)


def _lines(table: str) -> list[str]:
    return SYNONYMS.with_name(table).read_text(encoding="utf-8").splitlines()


@cache
def setting_nouns() -> Nouns:
    return Nouns.from_lines(_lines("settings.txt"))


@cache
def synonym_groups() -> dict[str, tuple[str, ...]]:
    """Each label that a model may write, with its other names."""
    rows = (tuple(line.split(", ")) for line in _lines("names.txt"))
    return {row[0]: row for row in rows}


@cache
def _labels_by_name() -> Nouns:
    return Nouns({name: label for label, names in reversed(synonym_groups().items()) for name in names})


def label_of(phrase: str, kind: str) -> str:
    """The label for what a caption calls an object of this class: "little kid" gives "child"."""
    labels = [noun.kind for noun in _labels_by_name().find(phrase) if noun.end == len(phrase)]
    return labels[0] if labels and coco_class(labels[0]) == kind else kind


def with_article(label: str) -> str:
    if label in ("sky", "ocean", "night"):
        return f"the {label}"
    if label in _WITHOUT_ARTICLE.split() or label.endswith(("skis", "scissors")):
        return label
    if label in ("bush", "cloud", "flower", "rock", "track", "tree", "vegetable", "wave"):
        return plural(label)
    return f"{indefinite_article(label)} {label}"


def make_neutral(graph: SceneGraph) -> None:
    """Take the words for a person's gender and age out of the graph."""
    for item in (item for item in graph.objects if is_person(item.label)):
        if not _is_neutral(item.label or ""):
            item.label = "person"
        item.attributes = [tag for tag in item.attributes if _is_neutral(tag.label)]


def _is_neutral(label: str) -> bool:
    return GENDER_AND_AGE.isdisjoint(words_of(label))
