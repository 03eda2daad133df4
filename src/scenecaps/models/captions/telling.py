"""A graph told by rules: the long description, the baseline, and the search's last resort."""

from collections.abc import Sequence

from scenecaps.core import boxes
from scenecaps.core.graph import Caption, SceneGraph, SceneObject, confidence, plain_label
from scenecaps.language.word_classes import BELONGS
from scenecaps.models.captions.content import Content, grouped, whole, with_siblings
from scenecaps.models.captions.grammar import Grammar
from scenecaps.models.captions.moves import Move, Sentence
from scenecaps.models.captions.parts import END, Facts, Link, Thing, prominence, union
from scenecaps.models.captions.steps import steps_of
from scenecaps.models.captions.traits import is_alive
from scenecaps.models.captions.wording import written

NO_OBJECTS = "No objects were found."
RULES = "rules"  # a caption's source
MAIN_LABELS, THINGS_A_LIST = 2, 5
ZONES = ("in the middle", "on the left", "on the right", "at the top", "at the bottom")
WIDE, SIDE = 0.6, 0.36  # shares of the photo's width or height


def in_full(facts: Facts, edited: int = 0) -> Caption:
    """Every fact: the main action, and then the rest by its place in the picture."""
    content = whole(facts, facts.all, lambda item: zone_of(facts.graph, [item]))
    return _Teller(content, is_brief=False).caption(edited).model_copy(update={"detail": "full"})


def in_brief(facts: Facts, among: int, edited: int = 0) -> Caption:
    """What is required, the best triplet or else the main things, and the surest word of the setting."""
    graph = facts.graph
    keep = facts.with_owners(facts.required(among, edited) | facts.main_triplet(among, least=0))
    keep |= with_siblings(facts, facts.typed | edited)
    objects = sorted(
        (item for item in graph.objects if facts.objects[item.id] & among), key=prominence, reverse=True
    )
    if not keep & union(facts.relations):
        main = grouped(objects, lambda item: plain_label(item.label or ""))[:MAIN_LABELS]
        keep |= union(facts.objects[item.id] for same in main for item in same)
    if graph.setting:
        keep |= facts.setting[max(range(len(graph.setting)), key=lambda at: confidence(graph.setting[at]))]
    return _Teller(whole(facts, keep), is_brief=True).caption(edited)


def zone_of(graph: SceneGraph, objects: Sequence[SceneObject]) -> str | None:
    """Where in the picture they are, if all have a box."""
    if not (size := graph.size) or not objects or not all(item.box for item in objects):
        return None
    x1, y1, x2, y2 = zip(*(boxes.fractions(item.box, size) for item in objects if item.box), strict=True)
    is_wide = max(x2) - min(x1) > WIDE
    centre = (min(y1) + max(y2)) / 2 if is_wide else (min(x1) + max(x2)) / 2
    return ZONES[0] if SIDE <= centre <= 1 - SIDE else ZONES[1 + 2 * is_wide + (centre > 0.5)]


class _Teller:
    """It takes the plainest move each time."""

    def __init__(self, content: Content, *, is_brief: bool) -> None:
        self._content, self._is_brief = content, is_brief
        self._grammar = Grammar(content, steps_of(content, {}))
        self._main = content.facts.main_triplet(content.required, least=0)
        self._order = {part: place for place, part in enumerate(content.parts)}
        pairs = {(link.subject, link.object) for link in content.links if link.label != BELONGS}
        self._awaited = {target for subject, target in pairs if (target, subject) not in pairs}
        self._zones = {thing: zone_of(content.facts.graph, thing.objects) for thing in content.things}

    def caption(self, edited: int) -> Caption:
        if not self._content.things:
            return Caption(text=NO_OBJECTS, told=[], source=RULES)
        state, moves = Sentence(), []
        while (
            move := min(self._grammar.moves(state), key=lambda one: self._cost(state, one))
        ).step is not END:
            moves.append(move)
            state = self._grammar.after(state, move)
        where = None if self._is_brief else self._zones.get
        return written(self._grammar.traits, moves, edited, RULES, where)

    def _cost(self, state: Sentence, move: Move) -> tuple[object, ...]:
        part = move.step.part
        if not part or (not move.facts & ~state.told and not isinstance(part, Thing)):
            return (9,)
        if not isinstance(part, Thing):
            is_verb = move.mood != "placed" and move.step.words != "wearing"
            is_asked = not self._is_brief and move.depth == 0 and not state.is_finite
            order = (
                (part.score < 1 and not is_verb, -part.score, self._order[part])
                if isinstance(part, Link)
                else (is_verb, 0 if is_verb else -2, 0)
            )
            is_next = move.join == "list" or (
                not move.text.startswith(move.step.words[:2]) and move.mood not in ("is",)
            )
            return (
                0,
                not is_next,
                order,
                is_asked != (move.mood in ("is", "finite")),
                move.join != "list",
                len(move.words),
            )
        marks = sum(word in ("the", "bare", "there") for word in move.words) - ("it" in move.words)
        if move.step.kind == "place" or move.slot == "object":
            return 1, marks
        joins = (
            ("list", "with", ", and", "while", ".")
            if self._is_brief
            else ("list", ".", "with", ", and", "while")
        )
        join = next((rank for rank, one in enumerate(joins) if move.join.startswith(one)), 0)
        if move.slot == "listed" and not self._is_brief:
            subjects = state.frames[0].things
            is_apart = self._zones[part] != self._zones[subjects[0]] or len(subjects) >= THINGS_A_LIST
            join = len(joins) if is_apart and not self._grammar.traits.predicates[part] else join
        is_main = any(
            link.facts & self._main and link.score < 1 for link in self._grammar.traits.predicates[part]
        )
        zone = (
            ZONES.index(zone)
            if state.named and (zone := self._zones[part]) and not self._is_brief
            else len(ZONES)
        )
        is_guess = part.score < 1 and not is_alive(part) and not state.named
        return (
            2,
            join,
            not is_main,
            part in self._awaited,
            not part.objects,
            zone,
            is_guess,
            self._order[part],
            marks,
        )
