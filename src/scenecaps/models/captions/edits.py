"""What a person changed in a record since its caption was written, with or without its score."""

from collections.abc import Iterator

from scenecaps.core.graph import Caption, Told, plain_label
from scenecaps.language.lexicon import lexicon
from scenecaps.models.captions.content import Content
from scenecaps.models.captions.following import Spans
from scenecaps.models.captions.parts import Facts, union


class Edits:
    def __init__(self, facts: Facts) -> None:
        caption = facts.graph.caption or Caption(text="")
        self.text, self.facts = caption.text, 0
        self.keeps_order = caption.detail != "full"  # a long description is no model for one sentence
        self._told: dict[tuple[int, int], int] = {}
        found = [(one, list(_candidates(facts, one, caption))) for one in caption.told or ()]
        unchanged = {bit for one, candidates in found for bit, label, _ in candidates if label == one.label}
        for one, candidates in found:
            same = [bit for bit, label, _ in candidates if label == one.label]
            changed = [
                bit for bit, _, score in candidates if bit not in unchanged and score in (None, one.score)
            ]
            for bit in (same or changed)[:1]:
                self._told[one.start, one.end] = self._told.get((one.start, one.end), 0) | bit
                self.facts |= bit if one.edited or not same else 0
        if caption.told is None:
            self.keeps_order, self.facts = False, union(_renamed(facts, caption))
        if facts.graph.caption:
            self.facts |= union(_untold_misfits(facts, caption))

    def spans(self, content: Content) -> Spans:
        """Where the caption first had each part whose facts were all told by the same words."""
        told = sorted(self._told.items(), reverse=True)
        return {part: span for part in content.parts for span, facts in told if not part.facts & ~facts}


def _renamed(facts: Facts, caption: Caption) -> Iterator[int]:
    """A caption without `told` has only mentions, whose words may be any of the object's class."""
    labels = {item.id: item.label or "" for item in facts.graph.objects}
    for one in (one for one in caption.mentions if one.object in labels):
        names = (caption.text[one.start : one.end], labels[one.object])
        if len({lexicon().category(name) or lexicon().plural(name.lower()) for name in names}) > 1:
            yield facts.objects[one.object]


def _untold_misfits(facts: Facts, caption: Caption) -> Iterator[int]:
    """Of an object that the caption left out, only its category shows that the label was changed."""
    told = {one.object for one in caption.mentions}
    for item in (item for item in facts.graph.objects if item.category and item.id not in told):
        words = {plain_label(item.label or ""), *(entry.word for entry in lexicon().lineage(item.label))}
        if plain_label(item.category or "") not in words:
            yield facts.objects[item.id]


def _candidates(facts: Facts, told: Told, caption: Caption) -> Iterator[tuple[int, str | None, float | None]]:
    """The facts that it may mean, with label and score. A deletion moves a list's later entries up."""
    graph = facts.graph

    def from_position(position: int, length: int) -> range:
        return range(min(position, length - 1), -1, -1)

    if told.relation is not None:
        subjects = {one.object for one in caption.mentions if one.end <= told.start}
        start = min((one.start for one in caption.mentions if one.start >= told.end), default=None)
        shared = sum((one.start, one.end) == (told.start, told.end) for one in caption.told or ()) > 1
        objects = {
            one.object for one in caption.mentions if one.start == start or (shared and one.start > told.end)
        }
        for at in from_position(told.relation, len(graph.relations)):
            if graph.relations[at].subject in subjects and graph.relations[at].object in objects:
                yield facts.relations[at], graph.relations[at].predicate, graph.relations[at].score
    elif told.setting is not None:
        yield from (
            (facts.setting[at], graph.setting[at].label, graph.setting[at].score)
            for at in from_position(told.setting, len(graph.setting))
        )
    for item in (item for item in graph.objects if item.id == told.object):
        if told.attribute is None:
            yield facts.objects[item.id], item.label, None  # its id is proof enough
        else:
            places = from_position(told.attribute, len(item.attributes))
            yield from (
                (facts.attributes[item.id][at], item.attributes[at].label, item.attributes[at].score)
                for at in places
            )
