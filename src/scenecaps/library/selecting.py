"""One edit to several photos at once. In each record it is a person's work, as if it were typed there."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from scenecaps.core.graph import SceneGraph, SceneObject, plain_label
from scenecaps.edits.rules import Rule, by_hand
from scenecaps.edits.work import make_persons
from scenecaps.language.lexicon import lexicon
from scenecaps.library.changes import Conflict, changing, follow, showing_edits
from scenecaps.library.file import Entry
from scenecaps.library.library import Library
from scenecaps.library.search.look_alikes import Lesson
from scenecaps.library.sidecars.writer import following

if TYPE_CHECKING:
    from scenecaps.pipeline import Describer

Edit = Callable[[SceneGraph], SceneGraph]  # it may change the graph that it is given


class Verdict(NamedTuple):
    """The owner's yes or no to one look-alike."""

    key: str
    object: int  # its id
    label: str | None  # as the owner saw it
    is_yes: bool


class Edited(NamedTuple):
    changed: int
    problems: list[str]  # with sidecars


def edit_all(library: Library, describer: "Describer", keys: Iterable[str], rule: Rule) -> Edited:
    """Rename or delete a word in these photos alone."""
    return _edit(library, describer, dict.fromkeys(keys, lambda graph: by_hand(graph, rule)))


def judge(library: Library, describer: "Describer", lesson: Lesson, verdicts: Sequence[Verdict]) -> Edited:
    """A yes gives the object that name or label, and a no is remembered in its `is_not`."""
    of_photo = defaultdict(list)
    for verdict in verdicts:
        of_photo[verdict.key].append(verdict)

    def edit_for(own: list[Verdict]) -> Edit:
        def edit(graph: SceneGraph) -> SceneGraph:
            objects = {(item.id, item.label): item for item in graph.objects}
            for verdict in own:
                if not (item := objects.get((verdict.object, verdict.label))):
                    raise Conflict("a photo's record was changed elsewhere since these were suggested")
                _answer(item, lesson, is_yes=verdict.is_yes)
            return graph

        return edit

    return _edit(library, describer, {key: edit_for(own) for key, own in of_photo.items()})


def _answer(item: SceneObject, lesson: Lesson, *, is_yes: bool) -> None:
    if not is_yes:
        item.is_not = list(dict.fromkeys([*(item.is_not or ()), lesson.word]))
    elif lesson.field == "name":
        item.name = lesson.word
    elif plain_label(item.label or "") != plain_label(lesson.word):
        item.label = lesson.word
        item.category = lexicon().category(lesson.word) or lexicon().broader(lesson.word) or lesson.word
        make_persons(item)


def _edit(library: Library, describer: "Describer", edits: dict[str, Edit]) -> Edited:
    """All are written, or none."""
    new: dict[Entry, SceneGraph] = {}
    with changing(library) as file:
        with library.reading() as snapshot:
            found = [(hit, snapshot.offset(hit.number)) for hit in map(snapshot.find, edits)]
        for (hit, offset), edit in zip(found, edits.values(), strict=True):
            old = showing_edits(hit.graph)
            if (graph := edit(old.model_copy(deep=True))) != old:
                new[Entry(offset)] = _captioned(describer, old, graph)
        with file.changing():
            file.replace_all(new)
    sidecars = following()
    causes = (follow(graph, library.photo_of(graph), sidecars) for graph in new.values())
    return Edited(len(new), list(filter(None, causes)))


def _captioned(describer: "Describer", old: SceneGraph, graph: SceneGraph) -> SceneGraph:
    """A refusal changes no word."""
    said = {"objects": {"__all__": {"is_not"}}}
    if not graph.caption or graph.model_dump(exclude=said) == old.model_dump(exclude=said):
        return graph
    return describer.caption(graph, detail=graph.caption.detail or "brief").model_copy(
        update={"model": old.model}
    )
