"""Finding the words of a caption that name objects."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple, Self

from scenecaps.core.graph import SceneGraph, plain_label

SYNONYMS = Path(__file__).parents[1] / "tables" / "synonyms.txt"

_WORD = re.compile(r"[^\W_]+")
_IRREGULAR = {"person": "people", "child": "children", "goose": "geese", "mouse": "mice", "ox": "oxen"}
_PLURAL_ENDINGS = (
    ("man$", "men"),
    ("(?<=i)fe$|(?<=[al])f$", "ves"),
    ("(?<=[^aeiou])y$", "ies"),
    ("(s|x|ch|sh|o)$", r"\1es"),
)
# "A unicorn", "an hour". The inflect package knows more exceptions, but takes seconds to import.
_VOWEL_SOUND = re.compile(
    r"(?!eu|ewe|one\b|ukulele|uni(?!d|m|n)|u[frst][aeiou]|usb)[aeiou]|hour|hon(est|or|our)|heir"
)
_ANIMALS = ("bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe", "animal")
# Pairs whose first word names nothing of its own. The pair means what its second word does.
_MODIFIED = (
    *(f"{age} {animal}" for age in ("baby", "adult") for animal in (*_ANIMALS, "cub")),
    *(f"passenger {vehicle}" for vehicle in ("jet", "train", "plane", "airplane", "bus")),
    *("train track", "ski slope", "ski pole", "ski lift", "computer monitor", "computer screen"),
)


class Noun(NamedTuple):
    """`text[start:end]` is a form of `name`, which is one of the names of `kind`."""

    start: int
    end: int
    name: str
    kind: str
    plural: bool


def words_of(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text.lower()))


def plurals(word: str) -> set[str]:
    """Every form that may be this word's plural. A wrong one does no harm, as no caption has it."""
    by_ending = (re.sub(ending, form, word) for ending, form in _PLURAL_ENDINGS)
    return {f"{word}s", _IRREGULAR.get(word, word), *by_ending} - {word}


def plural(name: str) -> str:
    """The likeliest plural of a name's last word."""
    first, space, last = name.rpartition(" ")
    for ending, replacement in _PLURAL_ENDINGS:
        if last not in _IRREGULAR and re.search(ending, last) and not last.endswith("o"):
            return first + space + re.sub(ending, replacement, last)
    return first + space + _IRREGULAR.get(last, f"{last}s")


def indefinite_article(words: str) -> str:
    return "an" if _VOWEL_SOUND.match(words.lower()) else "a"


class Nouns:
    """Names of one or several words, each with its kind. The longest name at a place wins."""

    def __init__(self, kinds: dict[str, str]) -> None:
        self.kinds = kinds
        forms = {words: (name, kind) for name, kind in kinds.items() if (words := words_of(name))}
        self._forms = {
            (*words[:-1], form): (*meaning, True)
            for words, meaning in forms.items()
            for form in plurals(words[-1])
        } | {words: (*meaning, False) for words, meaning in forms.items()}
        self._modified = {
            (first, form)
            for first, second in map(words_of, _MODIFIED)
            for form in (second, *plurals(second))
            if (first, form) not in self._forms
        }
        self._longest = max(map(len, self._forms), default=1)

    @classmethod
    def from_lines(cls, lines: Iterable[str]) -> Self:
        """Each line has a kind and then its other names, with commas between them."""
        rows = [row for line in lines if (row := list(filter(None, map(plain_label, line.split(",")))))]
        return cls({name: row[0] for row in rows for name in row})

    def find(self, text: str) -> Iterator[Noun]:
        spans = list(_WORD.finditer(text))
        words = tuple(span[0].lower() for span in spans)
        start = 0
        while start < len(words):
            ends = range(min(start + self._longest, len(words)), start, -1)
            end = next((end for end in ends if words[start:end] in self._forms), None)
            if end and words[start : start + 2] not in self._modified:
                yield Noun(spans[start].start(), spans[end - 1].end(), *self._forms[words[start:end]])
                start = end
            else:
                start += 1

    def kind_of(self, label: str) -> str | None:
        """The kind of a label's last name: "young woman" is a person."""
        return next((noun.kind for noun in reversed(list(self.find(label)))), None)


@cache
def coco_nouns() -> Nouns:
    """Everyday names of COCO's 80 classes."""
    return Nouns.from_lines(SYNONYMS.read_text(encoding="utf-8").splitlines())


@lru_cache(maxsize=4096)
def coco_class(label: str) -> str | None:
    """The class that a label's last word names: a "dog bed" is a bed, and a "man cave" is no person."""
    nouns = list(coco_nouns().find(name := plain_label(label)))
    return nouns[-1].kind if nouns and nouns[-1].end == len(name) else None


def is_person(label: str | None) -> bool:
    return coco_class(label or "") == "person"


def with_known_labels(graph: SceneGraph, known: Collection[str]) -> SceneGraph:
    """The graph with "person" for "child", where a model knows the class and not the label."""
    objects = [
        item.model_copy(update={"label": kind})
        if item.label and plain_label(item.label) not in known and (kind := coco_class(item.label)) in known
        else item
        for item in graph.objects
    ]
    return graph.model_copy(update={"objects": objects})
