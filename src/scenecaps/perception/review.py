"""Why a person should look at a record: its caption is doubtful, its photo looks turned, or it is empty."""

import math

from scenecaps.core.graph import SceneGraph
from scenecaps.edits.original import NOTHING, TURNED, UNSURE, is_doubt
from scenecaps.edits.work import own_caption

# A told part that scores less is in doubt. So is the least sure one, if their product is under ALL.
OBJECT, RELATION, KIND, ALL = 0.8, 0.5, 0.7, 0.45


def doubts(graph: SceneGraph) -> list[str]:
    if own_caption(graph) is not None:
        return []
    turned = [one for one in graph.review or () if one.startswith(TURNED)]  # only the photo shows that
    if not (graph.objects or graph.setting or graph.kind):
        return [*turned, NOTHING]
    labels, doubted = {item.id: item.label for item in graph.objects}, []
    scores: dict[str, float] = {}
    for part in (graph.caption and graph.caption.told) or ():
        if part.score is None or part.edited:
            continue
        words, least = part.label, KIND if part.kind else 0
        if part.relation is not None:
            edge = graph.relations[part.relation]
            words, least = f"{labels[edge.subject]} {edge.predicate} {labels[edge.object]}", RELATION
        elif part.object in labels and part.attribute is None:
            least = OBJECT
        doubted += [words] * (part.score < least)
        scores[words] = part.score
    if math.prod(scores.values()) < ALL:
        doubted.append(min(scores, key=scores.__getitem__))
    return turned + [f'{UNSURE}"{words}"' for words in dict.fromkeys(doubted)]


def still_open(graph: SceneGraph) -> list[str] | None:
    """The record's reasons, without those that an edit has settled. A person's own notes stay."""
    if not graph.review:
        return graph.review
    holding = doubts(graph)
    return [reason for reason in graph.review if reason in holding or not is_doubt(reason)] or None
