"""The wordings of each part: all that the copy head can write."""

from collections.abc import Iterator, Mapping

from scenecaps.core.graph import plain_label
from scenecaps.language.lexicon import lexicon
from scenecaps.language.phrases import NUMBERS, name_of, number_word
from scenecaps.language.setting import placings
from scenecaps.models.captions.content import Content
from scenecaps.models.captions.parts import JOINERS, Link, Part, Step, Thing

MAX_COUNTED = 6  # a detector's count of more is seldom right
COLLECTIVES = {"group": "a group of", "herd": "a herd of", "bunch": "a bunch of"}


def steps_of(content: Content, renamed: Mapping[str, str], joiners: int = len(JOINERS)) -> list[Step]:
    """The joiners, then each part in each of its wordings. `renamed` is a recipe's own words for labels."""
    return [*JOINERS[:joiners], *(step for part in content.parts for step in _steps(part, content, renamed))]


def wordings(part: Part) -> tuple[str, ...]:
    """Its label, and the synonyms that say nothing more."""
    entry = lexicon().entry(
        "predicate" if isinstance(part, Link) else "noun", name := plain_label(part.label)
    )
    has_synonyms = (
        entry and entry.word == name and isinstance(part, Link | Thing) and not getattr(part, "name", None)
    )
    return (part.label, *entry.said) if entry and has_synonyms else (part.label,)


def _steps(part: Part, content: Content, renamed: Mapping[str, str]) -> Iterator[Step]:
    is_typed = bool(part.facts & content.verbatim)
    own = None if getattr(part, "name", None) else renamed.get(plain_label(part.label))
    for words in (own,) if own else wordings(part)[: 1 if is_typed else None]:
        if not isinstance(part, Thing):
            yield Step("link" if isinstance(part, Link) else "quality", part, "", words)
        elif part.setting:
            yield Step("name", part, "", words)
            leads = placings(part.label)
            yield from (
                Step("place", part, lead, said if words == part.label else words) for lead, said in leads
            )
        else:
            yield from (Step("name", part, lead, words) for lead in _quantities(part, is_typed))


def _quantities(thing: Thing, is_typed: bool) -> list[str]:
    count, name = len(thing.objects), name_of(thing.label)
    if count == 1 or name.plural or lexicon().is_mass(name.words):
        return [""]
    if is_typed and (count <= len(NUMBERS) or not thing.objects[0].box):
        return [number_word(count)]
    kinds = [kind for kind in COLLECTIVES if kind == "group" or lexicon().nearest(thing.label, kind)]
    return [
        "",
        *[number_word(count)] * (count <= MAX_COUNTED),
        *(COLLECTIVES[kind] for kind in kinds if count > 2),
    ]
