"""A caption's text as it grows, with pointers from its words to the graph."""

from collections.abc import Iterator, Sequence

from scenecaps.core.graph import Caption, Mention, Relation, SceneObject, Tag, Told, Writing
from scenecaps.edits.told import word_of
from scenecaps.models.captions.parts import Facts, Link, Part, Quality

Span = tuple[int, int]


class Text:
    def __init__(self, facts: Facts, edited: int) -> None:
        self.facts, self.edited = facts, edited
        self._text, self._at_start = "", True
        self._told: list[Told] = []

    def caption(self, source: str | None = None) -> Caption:
        return caption_of(self._text, self._told, source)

    def put(self, *words: str, part: Part | None = None) -> Span:
        text = " ".join(filter(None, words))
        if text and self._at_start:
            rest = text.split()[0][1:]
            text = text[0].upper() + text[1:] if rest == rest.lower() else text  # "iPhone" stays
            self._at_start = False
        self._text += f" {text}" if text and self._text else text
        span = len(self._text) - len(text), len(self._text)
        if part:
            self.point(part, span)
        return span

    def point(self, part: Part, span: Span, objects: Sequence[SceneObject] = ()) -> None:
        self._told += pointers(self.facts, part, span, self.edited, objects)

    def mark(self, sign: str) -> Span:
        """Punctuation, or the 's of an owner."""
        self._text = self._text.removesuffix("," * bool(sign)) + sign
        return len(self._text) - len(sign), len(self._text)

    def end_sentence(self) -> None:
        self.mark("" if self._text.removesuffix('"').endswith((".", "!", "?")) else ".")
        self._at_start = True


def pointers(
    facts: Facts, part: Part, span: tuple[int, int], edited: int = 0, objects: Sequence[SceneObject] = ()
) -> Iterator[Told]:
    """One for each of the part's facts. `objects` narrows a thing to some of its own."""
    graph = facts.graph

    def told(bit: int, fact: SceneObject | Relation | Tag | Writing, **where: int) -> Told:
        label = fact.text if isinstance(fact, Writing) else word_of(fact) or ""
        marks = {"score": fact.score, "edited": bool(bit & edited) or None}
        return Told.model_validate({"start": span[0], "end": span[1], "label": label, **marks, **where})

    if isinstance(part, Link):
        yield from (told(facts.relations[at], graph.relations[at], relation=at) for at in part.relations)
    elif part.writing is not None:
        yield told(facts.writing[part.writing], (graph.writing or [])[part.writing], writing=part.writing)
    elif isinstance(part, Quality):
        tags = {item.id: item.attributes for item in part.owner.objects}
        yield from (
            told(facts.attributes[id][at], tags[id][at], object=id, attribute=at)
            for id, at in part.attributes
        )
    else:
        yield from (told(facts.setting[at], graph.setting[at], setting=at) for at in part.setting)
        yield from (told(facts.objects[item.id], item, object=item.id) for item in objects or part.objects)


def caption_of(text: str, told: list[Told], source: str | None = None) -> Caption:
    objects = ((one, one.object) for one in told if one.attribute is None and one.object is not None)
    mentions = [Mention(start=one.start, end=one.end, object=id) for one, id in objects]
    return Caption(text=text, mentions=mentions, told=told, source=source)
