"""Whether a photo bears out a sentence: its graph, with the boxes and scores of the claims that it makes."""

from collections.abc import Sequence

from scenecaps.core.display import display_names
from scenecaps.core.graph import Relation, SceneGraph, SceneObject, Tag, Writing
from scenecaps.perception.claims import Claim, Claims
from scenecaps.perception.witnesses.narrator import Reading
from scenecaps.perception.witnesses.quotes import is_read

NOT_BORNE_OUT = "the photo does not bear out "
# A part that scores less is flagged. A person's words are taken on more trust than the narrator's.
BORNE_OUT = {"name": 0.1, "count": 0.5, "look": 0.05, "relation": 0.05}
NO_CLAIM = "the text states nothing that can be checked"


def checked(sentence: SceneGraph, reading: Reading, claims: Claims, read: Sequence[Writing]) -> SceneGraph:
    """`reading.graph` has the parts of `sentence`, in the same order. `read` is the photo's writing."""
    graph, flagged = sentence.model_copy(deep=True), list[str]()
    labels = {item.id: item.name or item.label for item in graph.objects}

    def judge(
        part: SceneObject | Relation | Tag, heard: object, words: str, *, is_moot: bool = False
    ) -> bool:
        best: Claim | None = max(reading.of_parts[id(heard)], key=lambda one: one.score, default=None)
        if best:
            part.score, part.seen_by = best.score, sorted(best.seen_by) or None
        is_false = bool(best and best.score < BORNE_OUT[best.kind])
        flagged.extend([words] * (is_false and not is_moot))
        return is_false

    absent = set()
    for item, heard in zip(graph.objects, reading.graph.objects, strict=True):
        things = reading.things[item.id]
        item.box = claims.pixels(things[0].box) if len(things) == 1 and things[0].box else None
        if is_absent := judge(item, heard, labels[item.id] or ""):
            absent.add(item.id)
            item.box = None
        for tag, own in zip(item.attributes, heard.attributes, strict=True):
            judge(tag, own, f"{labels[item.id]}: {tag.label}", is_moot=is_absent)
        least = BORNE_OUT["look" if item.count == "many" else "count"]
        if (count := reading.counts.get(item.id)) and count.score < least and not is_absent:
            flagged.append(display_names(SceneGraph(objects=[item]))[item.id])
    for edge, said in zip(graph.relations, reading.graph.relations, strict=True):
        words = f"{labels[edge.subject]} {edge.predicate} {labels[edge.object]}"
        judge(edge, said, words, is_moot=bool(absent & {edge.subject, edge.object}))
    for tag, own in zip(graph.setting, reading.graph.setting, strict=True):
        judge(tag, own, tag.label)
    for quote in graph.writing or ():
        if is_read(quote.text, read):
            quote.seen_by = ["reader"]
        else:
            flagged.append(quote.text)
    graph.review = [f'{NOT_BORNE_OUT}"{words}"' for words in dict.fromkeys(flagged)] or None
    if not (graph.objects or graph.setting or graph.writing):
        graph.review = [NO_CLAIM]
    return graph
