"""Graphviz's DOT language: one digraph a record."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from scenecaps.core.display import details_of, shown_name, writing_words
from scenecaps.core.errors import ScenecapsError, printable
from scenecaps.core.graph import SceneGraph
from scenecaps.formats.common.export import exportable
from scenecaps.formats.common.files import open_text
from scenecaps.formats.common.tally import Tally
from scenecaps.formats.common.writing import writing_text

MAX_WRITING = 300  # characters, since it stands under the drawn graph
_OPENING = "digraph scene {"
_CARRIED = (
    *("image.path", "caption", "caption.text", "setting", "setting[].label"),
    *("objects[].score", "objects[].attributes", "objects[].attributes[].label", "relations[].score"),
    *("objects[].name", "objects[].count", "writing", "writing[].text", "writing[].object"),
)
# Graphviz expands backslash sequences such as \N and HTML entities even inside quotes.
_ESCAPES = {"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n"}


def write_dot(graphs: Iterable[SceneGraph], path: Path) -> int:
    tally, written = Tally(path), 0
    with writing_text(path) as text:
        for graph in exportable(graphs, _CARRIED, tally):
            words, whole = (writing_words(graph, room) for room in (MAX_WRITING, sys.maxsize))
            tally.count("records whose writing was cut short", words != whole)
            print(_OPENING, *(f"  {line};" for line in _statements(graph)), "}", sep="\n", file=text)
            written += 1
    tally.report()
    return written


def holds_dot(path: Path) -> bool:
    try:
        with open_text(path) as text:
            return text.read(len(_OPENING)) == _OPENING
    except ScenecapsError:
        return False


def _statements(graph: SceneGraph) -> Iterator[str]:
    image_id, path = (graph.image.id, graph.image.path) if graph.image else (None, None)
    title = _lines(
        path or image_id,
        graph.caption.text if graph.caption else None,
        ", ".join(tag.label for tag in graph.setting),
        *writing_words(graph, MAX_WRITING),
    )
    yield f"graph {_attributes(label=title, image_id=image_id, rankdir='LR')}"
    yield f"node {_attributes(shape='box', style='rounded')}"
    for item in graph.objects:
        label = _lines(shown_name(item), ", ".join(details_of(item)))
        box = " ".join(map(str, item.box)) if item.box else None
        yield f"{item.id} {_attributes(label=label, box=box, score=item.score)}"
    for edge in graph.relations:
        yield f"{edge.subject} -> {edge.object} {_attributes(label=edge.predicate, score=edge.score)}"


def _lines(*lines: str | None) -> str:
    return "\n".join(filter(None, lines))


def _attributes(**values: object) -> str:
    """Graphviz keeps attributes that it does not know, such as box and score, and draws nothing for them."""
    pairs = (
        f'{name}="{"".join(map(_escape, str(value)))}"' for name, value in values.items() if value is not None
    )
    return f"[{', '.join(pairs)}]"


def _escape(char: str) -> str:
    # Control characters would steer a terminal or make an invalid SVG, so they are spelt out.
    return _ESCAPES.get(char) or printable(char).replace("\\", "\\\\")
