"""From the grammar's moves to a caption's text."""

from collections.abc import Callable, Sequence
from itertools import takewhile

from scenecaps.core.graph import Caption
from scenecaps.models.captions.moves import Move
from scenecaps.models.captions.noun_phrases import Namer
from scenecaps.models.captions.parts import Link, Quality, Thing
from scenecaps.models.captions.text import Span, Text
from scenecaps.models.captions.traits import Traits

Where = Callable[[Thing], str | None]  # such as "on the left"


def written(
    traits: Traits,
    moves: Sequence[Move],
    edited: int = 0,
    source: str | None = None,
    where: Where | None = None,
) -> Caption:
    """With `where`, a later sentence begins with its subject's place in the picture."""
    text = Text(traits.content.facts, edited)
    namer, spans = Namer(text, traits), dict[tuple[int, str], Span]()
    is_aside = False  # in the clause of "Rex, who is asleep,"
    main = [(at, move) for at, move in enumerate(moves) if not _is_look(move)]
    for place, (at, move) in enumerate(main):
        part, before = move.step.part, main[place - 1][1].step.part if place else None
        if move.join == "list":
            following = main[place + (2 if isinstance(part, Link) else 1) :][:1]
            goes_on = any(
                (one.join, one.depth, one.slot) == ("list", move.depth, move.slot) for _, one in following
            )
            text.mark(",") if goes_on else text.put("and")
        if move.step.kind == "place":
            assert isinstance(part, Thing)
            text.put(move.step.lead)
            text.put(move.step.words, part=part)
        elif isinstance(part, Thing):
            is_list = any(one.slot == "listed" for _, one in main[place + 1 :][:1])
            _introduce(text, namer, move, where, is_plural=namer.is_plural(part), is_list=is_list)
            looks = [one.step.part for one in takewhile(_is_look, moves[at + 1 :])]
            is_own = isinstance(before, Link) and before.subject is part
            namer.name(move, [one for one in looks if isinstance(one, Quality)], is_own_object=is_own)
            if move.slot in ("subject", "listed"):
                namer.subjects = (*namer.subjects * (move.slot == "listed"), part)
        elif part:
            opens_aside = move.join == "who" and bool(
                (part.subject if isinstance(part, Link) else part.owner).name
            )
            if opens_aside or (is_aside and move.depth == 0 and not move.join):
                text.mark(",")
            is_aside = opens_aside or (is_aside and move.depth > 0)
            key = move.depth, move.step.words
            if move.join != "list":
                verb, _, rest = move.text.partition(" ")
                has_is = verb in ("is", "are") and bool(rest)
                text.put(move.join, verb * has_is)
                spans[key] = text.put(rest if has_is else move.text)
            for one in (part, *move.along):
                text.point(one, spans.get(key, (0, 0)))
    text.end_sentence()
    return text.caption(source)


def _is_look(move: Move) -> bool:
    return move.step.kind == "quality" and not move.mood


def _introduce(
    text: Text, namer: Namer, move: Move, where: Where | None, *, is_plural: bool, is_list: bool
) -> None:
    thing = move.step.part
    assert isinstance(thing, Thing)
    join, is_there = move.join.removesuffix("there").strip(), move.join.endswith("there")
    place = None
    if move.slot == "subject":
        namer.subjects = ()
    if join == ".":
        text.end_sentence()
        place = where(thing) if where and thing not in namer.named else None
    elif join == ", and":
        text.mark(",")
        text.put("and")
    elif join != "list":
        text.put(join)
    if place:
        text.put(place, ("are" if is_plural or is_list else "is") * is_there)
        text.mark("" if is_there else ",")
    elif is_there:
        text.put("there", "are" if is_plural else "is", "also" * (join == "."))
