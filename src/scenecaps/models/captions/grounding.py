"""Which words a graph gives ground for, so that a caption names nothing that its graph lacks."""

from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache

from scenecaps.language.finder import Nouns, coco_nouns, setting_nouns
from scenecaps.language.lexicon import lexicon
from scenecaps.models.captions.assembly import COPIED, COUNTS, SETTING, CaptionGraph
from scenecaps.models.captions.vocabulary import synonym_groups, tokenize

_NUMBERS = {"two": 2, "three": 3, "four": 4, "five": 4}
_OF_TWO, _OF_MANY = ("couple", "pair", "both"), ("group", "herd", "flock", "several", "many", "lots")
_COME_IN_PAIRS = ("skis", "scissors")
_BOARDS = ("board", "boards")  # people write "surf board" too
# For the classes that no single word names.
_TELLING_WORDS = ("stop", "traffic", "wine", "drier", "dryer")


def _forms(name: str, *, plural: bool) -> set[str]:
    words = tokenize(name)
    return {
        *words,
        *(f"{word}'s" for word in words[-1:]),
        *(lexicon().plurals(words[-1]) if plural and words else ()),
    }


def _single_words(nouns: Nouns) -> set[str]:
    return {form for name in nouns.kinds if " " not in name for form in _forms(name, plural=True)}


@cache
def object_words() -> frozenset[str]:
    """The names and numbers of objects."""
    return frozenset(
        {*_single_words(coco_nouns()), *_TELLING_WORDS, *_BOARDS, *_NUMBERS, *_OF_TWO, *_OF_MANY}
    )


def split_names() -> list[list[str]]:
    """Names of objects, such as "lap top", whose two words name nothing by themselves."""
    names = (name.split() for name in coco_nouns().kinds)
    return [words for words in names if len(words) == 2 and object_words().isdisjoint(words)]


@cache
def setting_words() -> frozenset[str]:
    return frozenset({*_single_words(setting_nouns()), "living"})  # of "living room"


def _starts_with_another_class(name: str) -> bool:
    """Allowing "computer keyboard" would allow "a computer"."""
    first = coco_nouns().kinds.get(name.partition(" ")[0])
    return first not in (None, lexicon().category(name))


@lru_cache(maxsize=4096)
def _words_for_object(label: str, plural: bool, copied: bool) -> frozenset[str]:
    """People are seldom called "person", so that label allows any of their names."""
    names: Iterable[str] = synonym_groups().get(label, (label,))
    if label == "person" and not copied:
        names = (name for name, kind in coco_nouns().kinds.items() if kind == label)
    names = (name for name in names if name == label or not _starts_with_another_class(name))
    return frozenset(
        form for name in names for form in _forms(name, plural=plural or label in _COME_IN_PAIRS)
    )


@lru_cache(maxsize=4096)
def _words_for_setting(label: str) -> frozenset[str]:
    kinds = setting_nouns().kinds
    names = [label, *(name for name, kind in kinds.items() if kind == kinds.get(label))]
    return frozenset(form for name in names for form in _forms(name, plural=True))


def grounded_words(graph: CaptionGraph) -> set[str]:
    words: set[str] = set()
    counts: dict[str, int] = {}
    for node in graph.nodes:
        if SETTING in node.attributes:
            words |= _words_for_setting(node.label)
        else:
            told = (COUNTS.index(word) + 1 for word in node.attributes if word in COUNTS)
            counts[node.label] = next(told, counts.get(node.label, 0) + 1)
    copied = {node.label for node in graph.nodes if COPIED in node.attributes}
    of_kinds: Counter[str] = Counter()
    for label, count in counts.items():
        of_kinds[lexicon().category(label) or label] += count
    for label, count in counts.items():
        kind = lexicon().category(label) or label
        words |= _words_for_object(label, count > 1, label in copied)
        words |= _forms(kind, plural=True) - _forms(kind, plural=False) if of_kinds[kind] > 1 else set()
    words.update(_BOARDS if any(label.endswith("board") and label != "keyboard" for label in counts) else ())
    numbers = {min(count, 4) for count in (*counts.values(), *of_kinds.values())}
    words.update(word for word, number in _NUMBERS.items() if number in numbers)
    words.update(_OF_TWO if 2 in numbers or counts.keys() & _COME_IN_PAIRS else ())
    words.update(_OF_MANY if max(numbers, default=0) > 2 else ())
    return words
