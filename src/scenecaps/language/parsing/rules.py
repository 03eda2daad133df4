"""From a caption's dependency tree to its scene graph."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from scenecaps.core.graph import Relation, SceneGraph, SceneObject, Tag
from scenecaps.language.finder import coco_nouns
from scenecaps.language.parsing.words import (
    CLOTHES,
    FRAMES,
    GROUPS,
    HOLDERS,
    NO_QUALITY,
    NUMBERS,
    PLACELESS,
    PORTIONS,
    QUALITIES,
    SHADES,
    SIDES,
)

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

_MODIFIERS = ("amod", "compound", "nmod", "nummod")
_HEADS = ("nsubj", "nsubjpass", "dobj", "pobj", "poss")
_LINKS = ("prep", "agent", "dative", "advmod", "prt")
_LEMMAS = {"lie": "lay", "swinge": "swing"}
_MAX_LABEL = 200


def graph_of(caption: "Doc", *, lemmas: bool) -> SceneGraph:
    things = {token.i: token for token in caption if _is_thing(token) and _meant(token) == [token]}
    numbers = {position: number for number, position in enumerate(things)}
    attributes: dict[int, list[str]] = {position: [] for position in things}
    edges: dict[tuple[int, str, int], None] = {}
    for token in caption:
        for subject, words, target in _statements(token, lemmas):
            for owner in (one.i for one in _meant(subject) if one.i in things):
                if target is None:
                    attributes[owner].append(words[:_MAX_LABEL])
                for other in (one.i for one in (_meant(target) if target else []) if one.i in things):
                    if other != owner:
                        edges[numbers[owner], words[:_MAX_LABEL], numbers[other]] = None
    return SceneGraph(
        objects=[
            SceneObject(
                id=numbers[position],
                label=_name(token)[:_MAX_LABEL],
                attributes=[Tag(label=word) for word in dict.fromkeys(attributes[position])],
            )
            for position, token in things.items()
        ],
        relations=[
            Relation(subject=subject, predicate=words, object=target) for subject, words, target in edges
        ],
    )


def _children(token: "Token", *relations: str) -> list["Token"]:
    return [child for child in token.children if child.dep_ in relations]


def _with_conjuncts(tokens: list["Token"]) -> list["Token"]:
    return [one for token in tokens for one in (token, *_with_conjuncts(_children(token, "conj")))]


def _is_modifier(token: "Token") -> bool:
    if token.dep_ == "conj":
        return _is_modifier(token.head) or (token.text in QUALITIES and token.head.text in QUALITIES)
    return token.dep_ in (*_MODIFIERS, "acomp") or (token.dep_ == "attr" and token.text in QUALITIES)


def _is_thing(token: "Token") -> bool:
    if _is_modifier(token) or not token.is_alpha or token.text in PLACELESS:
        return False
    # A word with an article of its own is a noun, whatever the tagger says.
    unmarked = token.pos_ in ("VERB", "ADJ") and token.dep_ in (*_HEADS, "ROOT") and _children(token, "det")
    return token.pos_ in ("NOUN", "PROPN") or bool(unmarked) or token.text in ("someone", "somebody")


def _of(token: "Token") -> list["Token"]:
    return _with_conjuncts(
        [one for link in _children(token, "prep") if link.text == "of" for one in _children(link, "pobj")]
    )


def _meant(token: "Token") -> list["Token"]:
    """The things that a word stands for: "a group of dogs" the dogs, and "that" what it follows."""
    if token.tag_ in ("WDT", "WP") and token.head.dep_ == "relcl":
        return [token.head.head]
    is_side = token.text in SIDES and token.dep_ == "pobj"
    if (is_side or token.lemma_ in FRAMES | GROUPS | PORTIONS) and (inner := _of(token)):
        return [one for thing in inner for one in _meant(thing)]
    return [token]


def _name(token: "Token") -> str:
    parts = [part for part in _children(token, "compound") if part.text not in QUALITIES and part.is_alpha]
    if token.lemma_ in ("dog", "bear", "sign"):  # the tagger reads "hot" and "teddy" as adjectives
        parts += [part for part in _children(token, "amod", "nmod") if part.text in ("hot", "teddy", "stop")]
    return " ".join([*(_name(part) for part in sorted(parts)), token.text])


def _statements(token: "Token", lemmas: bool) -> Iterator[tuple["Token", str, "Token | None"]]:
    """Each subject with its predicate and object, or with its attribute and no object."""
    have = "have" if lemmas else "has"
    if _is_thing(token) or _meant(token) != [token]:
        yield from ((token, word, None) for word in _qualities(token))
        yield from ((owner, have, token) for owner in _children(token, "poss"))
        for words, target in _phrases(token):
            if words == "in" and target.lemma_ in CLOTHES and coco_nouns().kind_of(token.text) == "person":
                yield token, "wear" if lemmas else "wearing", target
            elif words != "of":
                yield token, words, target
            elif token.lemma_ in HOLDERS:
                yield target, HOLDERS[token.lemma_], token
            elif _meant(token) == [token]:
                yield target, have, token
    elif token.pos_ in ("VERB", "AUX") and token.dep_ not in (*_MODIFIERS, "aux", "auxpass"):
        for subject in _with_conjuncts(_subjects(token)):
            yield from _actions(
                subject, token, _LEMMAS.get(token.lemma_, token.lemma_) if lemmas else token.text
            )


def _qualities(thing: "Token") -> Iterator[str]:
    if _meant(thing) != [thing] and thing.lemma_ in GROUPS | PORTIONS:
        yield "group of" if thing.lemma_ in GROUPS else thing.lemma_
    if thing.lemma_ in FRAMES and _meant(thing) != [thing]:
        return
    name = _name(thing).split()
    modifiers = _children(thing, *_MODIFIERS)
    modifiers += [word for part in modifiers if part.text in name for word in _children(part, *_MODIFIERS)]
    yield from _adjectives([word for word in modifiers if word.text not in name])


def _adjectives(tokens: list["Token"]) -> Iterator[str]:
    for word in _with_conjuncts(tokens):
        before, after = word.doc[max(word.i - 1, 0) : word.i].text, word.doc[word.i + 1 : word.i + 2].text
        is_shade = word.text in SHADES and after in QUALITIES
        if before in SHADES and word.text in QUALITIES:
            yield f"{before} {word.text}"
        elif word.text not in NO_QUALITY and not is_shade and any(map(str.isalnum, word.text)):
            yield str(NUMBERS.get(word.text, word.text))
        yield from _adjectives([part for part in _children(word, *_MODIFIERS) if part.text in QUALITIES])


def _phrases(head: "Token") -> Iterator[tuple[str, "Token"]]:
    """The prepositions under a word, such as "next to" or "on top of", each with its object."""
    for link in _with_conjuncts(_children(head, *_LINKS)):
        for target in _with_conjuncts(_children(link, "pobj")):
            is_side = target.text in SIDES and _of(target)
            yield (f"{link.text} {target.text} of" if is_side else link.text), target
        yield from ((f"{link.text} {words}", target) for words, target in _phrases(link))


def _subjects(verb: "Token") -> list["Token"]:
    if own := _children(verb, "nsubj", "nsubjpass"):
        return own
    if _children(verb, "expl"):
        return _children(verb, "attr")
    if verb.head == verb:
        return []
    return [_actor(verb)] if _is_thing(verb.head) or verb.dep_ in ("acl", "relcl") else _subjects(verb.head)


def _actor(verb: "Token") -> "Token":
    """In "a man in a hat riding a horse" the parser gives the verb to the hat."""
    thing = verb.head
    if verb.tag_ == "VBG" and thing.dep_ == "pobj" and thing.head.text in ("in", "on", "at"):
        return thing.head.head if _is_thing(thing.head.head) else thing
    return thing


def _actions(subject: "Token", verb: "Token", word: str) -> Iterator[tuple["Token", str, "Token | None"]]:
    targets = _with_conjuncts(_children(verb, "dobj"))
    phrases = list(_phrases(verb))
    qualities = _children(verb, "acomp") + [one for one in _children(verb, "attr") if one.text in QUALITIES]
    yield from ((subject, quality, None) for quality in _adjectives(qualities))
    yield from ((subject, word, target) for target in targets)
    for number, (words, target) in enumerate(phrases):
        if verb.tag_ == "VBN" and (
            (words == "by" and verb.lemma_ != "park") or (verb.lemma_ == "cover" and words in ("in", "with"))
        ):
            yield target, verb.lemma_, subject
        elif verb.lemma_ == "be" or targets or (number and words != phrases[0][0]):
            yield subject, words, target
        else:
            yield subject, f"{word} {words}", target
    if not (targets or phrases) and verb.tag_ in ("VBG", "VBN") and verb.lemma_ != "be":
        yield subject, verb.text, None
