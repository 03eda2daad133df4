"""What a caption must and may tell of a graph that witnesses made. Other graphs have no `seen_by`."""

from scenecaps.core import boxes
from scenecaps.core.graph import TAUGHT, Relation, SceneGraph, SceneObject, Tag, Writing, confidence
from scenecaps.language.lexicon import lexicon
from scenecaps.language.setting import sort_of
from scenecaps.language.word_classes import ANATOMY, BELONGS, BODY

Part = SceneObject | Relation | Tag | Writing
# The least score of what the subject is doing, of a second relation, of any later one or a look,
MAIN, SECOND, DETAIL = 0.5, 0.65, 0.9
TOLD, PLACE = 0.7, 0.93  # of any other part, and of a place that is added to an account
# Writing that a caption quotes unasked: how sure it is, its most characters, and a sign's share of the photo.
QUOTED, QUOTED_LENGTH, SIGN = 0.85, 60, 0.05
MOST_TAUGHT = 2  # relations, and things with a taught label or look, that a caption must tell
# These say nothing without a look: "a woman with hair", "a dog in an area".
_BLANK = (
    "hair",
    "tail",
    "tongue",
    "eye",
    "nose",
    "fur",
    "area",
    "setting",
    "environment",
    "position",
    "expression",
)


def _is_narrated(part: Part, least: float = TOLD) -> bool:
    return "narrator" in (part.seen_by or ()) and confidence(part) >= least


def account_of(graph: SceneGraph) -> list[Part]:
    narrated = _narrated_account(graph)
    return list({id(part): part for part in (*narrated, *_taught(graph, narrated))}.values())


def _taught(graph: SceneGraph, narrated: list[Part]) -> list[Part]:
    """A user taught these words in order to read them. One that is said of many things is told of a few."""

    def is_taught(part: Part) -> bool:
        return TAUGHT in (part.seen_by or ()) and part.score is not None

    edges = sorted(filter(is_taught, graph.relations), key=confidence, reverse=True)[:MOST_TAUGHT]
    ends = {end for edge in edges for end in (edge.subject, edge.object)}
    marked = [item for item in graph.objects if is_taught(item) or any(map(is_taught, item.attributes))]
    told = ends.union(item.id for item in (*narrated, *marked[:MOST_TAUGHT]) if isinstance(item, SceneObject))
    things = [item for item in graph.objects if item.id in told]
    tags = (*(tag for item in things for tag in item.attributes), *graph.setting)
    return [*things, *edges, *filter(is_taught, tags)]


def _narrated_account(graph: SceneGraph) -> list[Part]:
    """The narrator's sure parts that follow from the main subject, which is its first object."""
    objects = {item.id: item for item in graph.objects}
    acting = {edge.subject for edge in graph.relations if _is_narrated(edge, 0)}  # though it was edited
    narrated = [item for item in graph.objects if _is_narrated(item, 0) or item.id in acting]
    if not narrated:
        return _quote(graph, set(objects))
    subjects = [item for item in narrated if item.label == narrated[0].label]
    deeds = {tag.label for item in subjects for tag in _looks(item) if tag.role}
    edges = _chain(graph, {item.id for item in subjects}, has_activity=any(" " in one for one in deeds))
    things = [objects[end] for end in {end for edge in edges for end in (edge.subject, edge.object)}]
    things = (
        things or [one for one in graph.objects if deeds & {tag.label for tag in _looks(one)}] or subjects
    )
    told = {item.id for item in things}
    owners = (edge for edge in graph.relations if edge.predicate == BELONGS and _is_narrated(edge))
    return [
        *things,
        *(tag for item in things for tag in _shared_looks(item, things, edges)),
        *edges,
        *(edge for edge in owners if {edge.subject, edge.object} <= told),
        *_quote(graph, told),
    ]


def _looks(item: SceneObject) -> list[Tag]:
    least = TOLD if item.label in _BLANK else DETAIL
    return [tag for tag in item.attributes if _is_narrated(tag, TOLD if tag.role else least)]


def _shared_looks(item: SceneObject, things: list[SceneObject], edges: list[Relation]) -> list[Tag]:
    """What holds of only one of several who do the same would split them into "a man and another man"."""

    def role(one: SceneObject) -> object:
        return one.label, {edge.predicate for edge in edges if edge.subject == one.id}

    peers = [{tag.label for tag in _looks(one)} for one in things if role(one) == role(item)]
    return [tag for tag in _looks(item) if all(tag.label in labels for labels in peers)]


def _chain(graph: SceneGraph, reached: set[int], *, has_activity: bool) -> list[Relation]:
    """Each further relation adds as much risk and less point, so it must be surer."""
    objects = {item.id: item for item in graph.objects}
    sure = {item.id for item in graph.objects if confidence(item) >= TOLD} | reached

    def is_aside(edge: Relation) -> bool:
        return edge.predicate == "wearing" or lexicon().root(objects[edge.object].label or "") == "clothing"

    def is_news(edge: Relation) -> bool:
        target = objects[edge.object]
        is_blank = target.label in _BLANK or (edge.predicate == "with" and target.label in BODY | ANATOMY)
        return not is_blank or bool(_looks(target))

    left = [
        edge
        for edge in graph.relations
        if _is_narrated(edge, DETAIL if is_aside(edge) else 0) and {edge.subject, edge.object} <= sure
        if edge.predicate != BELONGS and is_news(edge)
    ]
    told: list[Relation] = []
    for least in (MAIN, SECOND, *[DETAIL] * len(left))[has_activity:]:
        next_ones = (edge for edge in left if edge.subject in reached and confidence(edge) >= least)
        if first := min(next_ones, key=is_aside, default=None):
            said = first.predicate, objects[first.object].label
            told += [edge for edge in left if (edge.predicate, objects[edge.object].label) == said]
            left = [edge for edge in left if edge not in told]
            reached = {end for edge in told for end in (edge.subject, edge.object)}
    return told


def _quote(graph: SceneGraph, told: set[int]) -> list[Part]:
    """What the narrator read on a told thing, or else a large sign, or the heading of a page."""
    short = [one for one in graph.writing or () if one.seen_by and len(one.text) <= QUOTED_LENGTH]
    if narrated := [one for one in short if "narrator" in (one.seen_by or ()) and one.object in told]:
        return [narrated[0]]

    def size(one: Writing) -> float:
        return boxes.area(boxes.fractions(one.box, graph.size)) if one.box and graph.size else 0

    worded = (one for one in short if confidence(one) >= QUOTED and sum(map(str.isalpha, one.text)) > 3)
    large = [one for one in worded if one.object is None and (graph.kind or size(one) >= SIGN)]
    return [max(large, key=lambda one: size(one) / len(one.text) ** 0.5)] if large else []


def is_place(item: SceneObject) -> bool:
    entry = lexicon().head(item.label or "")
    return bool(entry and entry.kind == "place")


def withheld(graph: SceneGraph, account: list[Part]) -> list[Part]:
    """Doubtful details; and where the narrator has said what is happening, what would only be tacked on."""
    is_whole = any(isinstance(one, Relation) or (isinstance(one, Tag) and one.role) for one in account)
    least = min(TOLD, max(map(confidence, graph.objects or graph.setting), default=0))

    def is_left(part: Part) -> bool:
        is_piece = isinstance(part, SceneObject) and part.label in BODY and bool(account)
        return confidence(part) < (SECOND if isinstance(part, Relation) else least) or is_whole or is_piece

    others: list[Part] = [
        *graph.objects,
        *graph.relations,
        *(tag for one in graph.objects for tag in one.attributes),
    ]
    found = [*filter(is_left, others), *(graph.writing or ())]
    said = {
        word for one in account if isinstance(one, SceneObject | Tag) for word in (one.label or "").split()
    }
    is_placed = any(isinstance(one, SceneObject) and is_place(one) for one in account)
    for tag in graph.setting:
        is_second = tag.label in said or (is_placed and sort_of(tag.label) == "place")
        is_thing = sort_of(tag.label) == "thing" and bool(graph.objects)
        found += [tag] * (is_thing or is_second or confidence(tag) < (PLACE if is_whole else least))
    return [part for part in found if part.seen_by and all(part is not one for one in account)]
