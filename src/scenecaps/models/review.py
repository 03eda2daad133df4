"""Why a person should look at a record: its caption tells a doubtful part, or nothing was found."""

from scenecaps.core.graph import SceneGraph, has_own_caption

# A told part that scores less is in doubt. The setting's scores say what gets mentioned, not what is true.
OBJECT, RELATION, KIND = 0.7, 0.6, 0.7
NOTHING, UNSURE = "nothing was found", "unsure of "


def doubts(graph: SceneGraph) -> list[str]:
    if has_own_caption(graph):
        return []
    if not (graph.objects or graph.setting or graph.kind):
        return [NOTHING]
    labels, doubted = {item.id: item.label for item in graph.objects}, []
    for part in (graph.caption and graph.caption.told) or ():
        if part.score is None or part.edited:
            continue
        if part.relation is not None and part.score < RELATION:
            edge = graph.relations[part.relation]
            doubted.append(f"{labels[edge.subject]} {edge.predicate} {labels[edge.object]}")
        elif part.score < (
            KIND if part.kind else OBJECT if part.object in labels and part.attribute is None else 0
        ):
            doubted.append(part.label)
    return [f'{UNSURE}"{words}"' for words in dict.fromkeys(doubted)]


def still_open(graph: SceneGraph) -> list[str] | None:
    """The record's reasons, without those that an edit has settled. A person's own notes stay."""
    if not graph.review:
        return graph.review
    holding = doubts(graph)
    return [reason for reason in graph.review if reason in holding or not is_doubt(reason)] or None


def is_doubt(reason: str) -> bool:
    return reason == NOTHING or reason.startswith(UNSURE)
