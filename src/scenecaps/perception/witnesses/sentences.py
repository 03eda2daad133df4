"""A narrator's sentence as a graph to propose: in a photo's words, and about what can be seen."""

import re

from scenecaps.core.graph import SceneGraph, SceneObject, Tag, plain_label
from scenecaps.language import word_classes as closed
from scenecaps.language.inflection import (
    is_known_verb,
    is_progressive,
    known_singular,
    parts_of_speech,
    verb_of,
)
from scenecaps.language.lexicon import lexicon
from scenecaps.language.parsing.records import ongoing
from scenecaps.language.setting import sort_of
from scenecaps.perception.claims import entry_of, is_person

# Words for the picture, for a part of it, or for nothing in particular.
_NO_THINGS = (
    (closed.FRAMES - {"drawing"})
    | closed.PLACELESS
    | closed.SIDES
    | closed.ABSTRACT
    | {"frame", "skin", "complexion"}
)
_MAY_BE_SHOWN = ("camera", "picture", "photo", "photograph", "selfie")  # unless it is this very one


def in_a_photos_words(sentence: SceneGraph) -> SceneGraph:
    """A copy with the same parts at the same positions: "sits on" is "sitting on", and "has" is "with"."""
    graph = sentence.model_copy(deep=True)
    for edge in graph.relations:
        words = plain_label(edge.predicate).replace(" together", "")
        edge.predicate = "with" if words in ("has", "have", "having") else ongoing(words)
    for item in graph.objects:
        item.label = "person" if item.label == closed.SOMEONE else plain_label(item.label or "")
        for tag in item.attributes:
            tag.label = plain_label(tag.label)
            tag.label = ongoing(tag.label).replace(" together", "") if tag.role else tag.label
    return graph


def what_can_be_seen(sentence: SceneGraph, text: str) -> SceneGraph:
    """Without who somebody is, where they are from, what they believe or how well they are."""
    proper = _proper_words(text)
    members = {edge.subject for edge in sentence.relations if edge.predicate == closed.ONE_OF}
    edges = (
        edge for edge in sentence.relations if edge.predicate.split()[-1] not in ("at", "for", "in", "to")
    )
    shown = {edge.object for edge in edges}
    graph = in_a_photos_words(sentence)
    objects = []
    for item, spelt in zip(graph.objects, sentence.objects, strict=True):
        is_part = item.id not in shown if item.label in _MAY_BE_SHOWN else item.label in _NO_THINGS
        if (
            item.id not in members
            and not ((item.name and spelt.label == closed.SOMEONE) or is_part)
            and (label := _seen_label(spelt, proper))
        ):
            looks = [
                tag
                for tag, own in zip(item.attributes, spelt.attributes, strict=True)
                if _is_seen(own, label) and proper.isdisjoint(tag.label.split())
            ]
            objects.append(item.model_copy(update={"label": label, "name": None, "attributes": looks}))
    ids = {item.id for item in objects}
    people = {item.id for item in objects if is_person(item.label or "")}
    return SceneGraph(
        objects=objects,
        relations=[
            edge
            for edge in graph.relations
            if {edge.subject, edge.object} <= ids
            and not _is_sensitive(edge.predicate)
            and not (edge.predicate == closed.BELONGS and edge.subject in people)
        ],
        setting=[
            tag
            for tag in graph.setting
            if _is_seen_setting(tag.label) and proper.isdisjoint(tag.label.split())
        ],
        writing=[
            one.model_copy(update={"object": one.object if one.object in ids else None})
            for one in graph.writing or ()
        ],
    )


def _is_sensitive(words: str) -> bool:
    return any(map(lexicon().is_sensitive, (words, *words.replace("-", " ").split())))


def _proper_words(text: str) -> set[str]:
    """In lower case. A capital marks a person, a brand, a team or a people, which is a guess."""
    found = set[str]()
    for run in re.finditer(r"\b(?!(?:An?|The|Two|Three) )(?:[A-Z][\w'-]*\b ?)+", text):
        words = run[0].lower().replace("'s", "").split()
        is_opening = run.start() == 0 and not words[1:]
        is_common = lexicon().noun(" ".join(words)) or (is_opening and _is_english(words[0]))
        found.update(() if is_common else words)
    return found - set(text.split())


def _is_english(word: str) -> bool:
    return bool(parts_of_speech(known_singular(word) or word) or is_known_verb(word))


def _seen_label(item: SceneObject, proper: set[str]) -> str | None:
    words = (item.label or "").lower().split()
    if not (words[1:] and lexicon().noun(item.label)):
        forms = ({one, lexicon().plural(one)} for one in words)
        words = words[max((at + 1 for at, own in enumerate(forms) if own & proper), default=0) :]
    label = plain_label(" ".join(words))
    if is_person(label):
        entry = entry_of(label)
        return "person" if not entry or entry.word in closed.KIN or _is_sensitive(entry.word) else entry.word
    return label if label and not _is_sensitive(label) else None


def _is_seen(tag: Tag, label: str) -> bool:
    words = tag.label.split()
    if not tag.label.islower() or _is_sensitive(tag.label) or words[-1] in closed.PLACELESS - {"air"}:
        return False
    if ongoing(tag.label) in closed.NEED_AN_OBJECT or words[-1] in ("to", "be"):
        return False
    if words[0] in closed.AMOUNTS or words[-1] in closed.SIDES or words[-1] == "camera":
        return False
    is_of_people = is_person(label) or label.split()[-1] in closed.PEOPLE_TOGETHER | closed.ANATOMY
    if not is_of_people or tag.role or words[1:] or is_progressive(verb_of(tag.label)):
        return True
    return lexicon().has_flag("look", tag.label, "age") or tag.label in (
        "little",
        "small",
        "bearded",
        "shirtless",
    )


def _is_seen_setting(label: str) -> bool:
    is_plain = label.islower() and not any(map(str.isdigit, label)) and not _is_sensitive(label)
    return is_plain and (sort_of(label) in ("place", "time") or label.startswith("black and white"))
