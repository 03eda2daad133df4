"""XMP sidecars: the graph's words beside the user's own, which always stay."""

import os
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, ValidationError

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph
from scenecaps.formats import xmp
from scenecaps.formats.common.files import open_bytes
from scenecaps.formats.common.writing import locked
from scenecaps.formats.keywords import keyword_paths, keywords
from scenecaps.library.companions.embedded import embedded_words
from scenecaps.library.walk import namesakes, partners_among

MAX_BYTES = 50_000_000
MAX_ALT_TEXT = 250  # characters, by IPTC's standard
ROOT = "scenecaps"  # of the hierarchical keywords, which keeps them apart from the user's
_SEPARATORS = {xmp.DIGIKAM_TAGS: "/", xmp.LIGHTROOM_TAGS: "|"}
_MASKS = {"/": "\u2215", "|": "\u2223"}
_UNMASKED = str.maketrans({mask: mark for mark, mask in _MASKS.items()})
_MEMORY = xmp.Field("scenecaps", "urn:scenecaps:sidecar/1/", "Written", "")


class Memory(BaseModel):
    """What a sidecar remembers of earlier writes, by the name of each field."""

    photo: str | None = None  # the digest of the file whose own words were read
    ours: dict[str, list[str]] = {}  # the graph's words, which go when the graph loses them
    past: dict[str, list[str]] = {}  # all other words that were put in once, and are not copied in again


def write_sidecars(graph: SceneGraph, photo: Path, *, create: bool, renew: bool) -> None:
    """Merge into the photo's sidecars. Without `create`, only into those that have had its words before.

    Release c411caa's sidecars do not say which of their words are the user's, so they wait for `renew`.
    """
    others = namesakes(photo)
    files = [photo, *partners_among(photo, others)]
    stems = [file.name for file in files] + [photo.stem] * (len(others) == len(files) - 1)
    named = [photo.with_name(stem + suffix) for stem in stems for suffix in (".xmp", ".XMP")]
    existing = {file: _read(file) for file in named if os.path.lexists(file)}
    old = [file for file, packet in existing.items() if _is_first_release(packet)]
    targets = [file for file in existing if renew or file not in old]
    if not create:
        targets = [file for file in targets if file in old or existing[file][_MEMORY]]
    elif photo.stem not in (served := {file.stem for file in existing if file not in old}):
        # NAME.EXT.xmp would hide a NAME.xmp, and one that was deleted is not made again.
        lacking = [stem for stem in stems if stem not in served and not (served and stem == photo.stem)]
        targets += [file for file in named[::2] if file.stem in lacking and not os.path.lexists(file)]
    for file in targets:
        with locked(file, one_of_many=True) as writer:
            packet = _read(file) if file in existing else xmp.Packet()
            if _merge(packet, graph, files, is_all_ours=file in old):
                with writer.replacing() as scratch:
                    scratch.write_bytes(bytes(packet))


def _read(file: Path) -> xmp.Packet:
    with open_bytes(file) as stream:
        data = stream.read(MAX_BYTES + 1)
    try:
        if len(data) > MAX_BYTES:
            raise ScenecapsError(f"larger than {MAX_BYTES // 10**6} MB")
        return xmp.Packet(data)
    except ScenecapsError as error:
        raise ScenecapsError(f"{file}: {error}; it is left as it is") from error


def _is_first_release(packet: xmp.Packet) -> bool:
    return packet.toolkit == "scenecaps" and bool(packet[xmp.KEYWORDS]) and not packet[_MEMORY]


def _merge(packet: xmp.Packet, graph: SceneGraph, photos: list[Path], *, is_all_ours: bool) -> bool:
    """Whether the packet has changed."""
    words = _words_of(graph)
    try:
        memory = Memory.model_validate_json("".join(packet[_MEMORY]))
    except ValidationError:
        memory = Memory(ours={field.name: packet[field] for field in words if is_all_ours})
    before = [packet[field] for field in (*words, _MEMORY)]
    digest = graph.image.digest if graph.image else None
    sources = [] if digest and digest == memory.photo else list(map(embedded_words, photos))
    memory.photo = digest
    sources.append({field: packet[field] for field in words})
    sources[-1][xmp.CAPTION] += packet[xmp.TIFF_CAPTION]
    theirs = _users_words(sources, memory)
    for field, new in words.items():
        held, ours = packet[field], memory.ours.get(field.name, [])
        if field.container == "Alt":
            own = [text for text in held[:1] if text not in ours]
            texts, now_ours = (held, []) if own else (theirs[field][:1] or new, [] if theirs[field] else new)
        else:
            kept = [text for text in held if text in new or text not in ours]
            added = [text for text in new if text not in ours]  # so one that the user took out stays out
            texts = _once([*kept, *theirs[field], *added])
            now_ours = [text for text in new if text in ours or text not in (*held, *theirs[field])]
        past = _once([*memory.past.get(field.name, []), *ours, *(text for text in texts if text not in held)])
        memory.ours[field.name], memory.past[field.name] = (
            now_ours,
            [one for one in past if one not in now_ours],
        )
        if texts != held and not (field.container == "Alt" and texts == held[:1]):
            packet[field] = texts
    packet[_MEMORY] = [memory.model_dump_json()]
    return before != [packet[field] for field in (*words, _MEMORY)]


def _words_of(graph: SceneGraph) -> xmp.Fields:
    caption = [graph.caption.text] if graph.caption and graph.caption.text.strip() else []
    short = [text if len(text) <= MAX_ALT_TEXT else f"{text[: MAX_ALT_TEXT - 1]}…" for text in caption]
    paths = [(ROOT, *path) for path in keyword_paths(graph)]
    words = {xmp.CAPTION: caption, xmp.ALT_TEXT: short, xmp.KEYWORDS: keywords(graph)} | _joined(paths)
    return {field: list(map(xmp.as_xml_text, texts)) for field, texts in words.items()}


def _users_words(sources: list[xmp.Fields], memory: Memory) -> xmp.Fields:
    """For each field, what it has not been given before.

    A program reads only the first list of keywords that it finds, so each list needs all of the user's.
    """

    def unseen(field: xmp.Field, texts: Iterable[str]) -> list[str]:
        seen = {*memory.ours.get(field.name, ()), *memory.past.get(field.name, ())}
        return _once(text for text in texts if text not in seen)

    def found(field: xmp.Field) -> list[str]:
        return [text for source in reversed(sources) for text in source.get(field, ())]

    every = [
        tuple(word.translate(_UNMASKED) for word in text.split(mark))
        for field, mark in _SEPARATORS.items()
        for text in found(field)
    ]
    paths = [path for path in every if path[0] != ROOT]
    filed = {word for path in every for word in path}
    flat = unseen(xmp.KEYWORDS, found(xmp.KEYWORDS))
    words = _joined([*paths, *((word,) for word in flat if word not in filed)])
    words[xmp.KEYWORDS] = [*flat, *(path[-1] for path in paths)]
    words |= {field: found(field) for field in (xmp.CAPTION, xmp.ALT_TEXT)}
    return {field: unseen(field, texts) for field, texts in words.items()}


def _joined(paths: list[tuple[str, ...]]) -> xmp.Fields:
    """Neither list can escape its separator, so a word's own becomes a character that looks like it."""
    return {
        field: [mark.join(word.replace(mark, _MASKS[mark]) for word in path) for path in paths]
        for field, mark in _SEPARATORS.items()
    }


def _once(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))
