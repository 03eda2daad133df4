"""A record's words as the columns of SQLite's full-text index, and the questions that are put to it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path, PurePath
from typing import NamedTuple

from scenecaps.core.graph import ImageInfo, SceneGraph, Tagged
from scenecaps.edits.work import own_caption
from scenecaps.language.names import Identity
from scenecaps.library.search.terms import caption_keys, plain, plain_text

EDGE = "¦"  # a token between two entries, which no phrase crosses
JOINT = "·"  # makes one token of a key of several words
Identities = dict[int, Identity]  # of a record's objects


class Texts(NamedTuple):
    graph: str  # every label, attribute and triplet
    caption: str
    writing: str
    names: str
    place: str
    own: str  # the owner's keywords, title and description
    path: str
    keys: str  # what the owner's own sentences name; see `caption_keys`


COLUMNS = Texts._fields
SHOWN, OWNERS, PROPER = ("graph", "caption"), ("names", "place", "own", "path"), ("names", "place")
ALL = (*SHOWN, "writing", *OWNERS)


def texts_of(graph: SceneGraph, known: Identities, folder: Path) -> Texts:
    """`folder` is the library's."""
    image = graph.image or ImageInfo()
    tagged, names = image.as_tagged or Tagged(), names_of(graph, known)
    sentences = filter(None, (own_caption(graph), tagged.title, tagged.description))
    keys = (" ".join(map(token_of, caption_keys(text, names))) for text in sentences)
    return Texts(
        graph=_entries(_statements(graph)),
        caption=plain_text(graph.caption.text) if graph.caption else "",
        writing=plain_text(" ".join(one.text for one in graph.writing or ())),
        names=_entries(map(plain, names)),
        place=_entries(map(plain, place_names(image.place).values())),
        own=_entries(
            map(plain_text, filter(None, (tagged.title, tagged.description, *(tagged.keywords or ()))))
        ),
        path=plain_text(_within(image.path, folder) if image.path else image.id or ""),
        keys=f" {EDGE} ".join(keys),
    )


def names_of(graph: SceneGraph, known: Identities) -> list[str]:
    """Of its objects, and of the tagged faces that are on none."""
    faces = (graph.image and graph.image.as_tagged and graph.image.as_tagged.faces) or ()
    ids = {item.id for item in graph.objects}
    names = [name for _, name in known.values() if name]
    return list(dict.fromkeys([*names, *(face.name for face in faces if face.object not in ids)]))


def place_names(place: object) -> dict[str, str]:
    """A person may have typed a record's place as one text."""
    levels = place if isinstance(place, dict) else {"town": place}
    return {level: name for level, name in levels.items() if name and isinstance(name, str)}


def token_of(key: str) -> str:
    return key.replace(" ", JOINT)


def _statements(graph: SceneGraph) -> Iterable[str]:
    words = {item.id: {plain(one) for one in (item.label, item.name) if one} for item in graph.objects}
    for item in graph.objects:
        yield from words[item.id]
        for look in (plain(tag.label) for tag in item.attributes):
            yield from (f"{look} {word}" for word in words[item.id] or [""])
    yield from (plain(tag.label) for tag in (*graph.setting, graph.kind) if tag)
    for edge in graph.relations:
        ends = (words[edge.subject] or [""], words[edge.object] or [""])
        yield from (f"{one} {plain(edge.predicate)} {other}" for one in ends[0] for other in ends[1])


def _entries(texts: Iterable[str]) -> str:
    return f" {EDGE} ".join(dict.fromkeys(texts))


def _within(path: str, folder: Path) -> str:
    """The folders above the library and the home folder's name say nothing of one photo."""
    for above in (folder, Path.home()) if PurePath(path).is_absolute() else ():
        with suppress(ValueError):
            return str(PurePath(path).relative_to(above)) if above != above.parent else path
    return path


def any_of(columns: Sequence[str], phrases: Iterable[str]) -> str:
    """In FTS5's syntax. The phrases are `plain`, so they hold no quotation mark."""
    return "{{{}}}: ({})".format(" ".join(columns), " OR ".join(f'"{one}"' for one in [*phrases] or [""]))
