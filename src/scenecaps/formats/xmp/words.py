"""A graph's caption and keywords as XMP fields, and the three lists of keywords that programs read."""

from collections.abc import Iterable

from scenecaps.core.graph import SceneGraph
from scenecaps.formats.keywords import keyword_paths, keywords
from scenecaps.formats.xmp.packet import (
    ALT_TEXT,
    CAPTION,
    DIGIKAM_TAGS,
    KEYWORDS,
    LIGHTROOM_TAGS,
    Fields,
    as_xml_text,
)

MAX_ALT_TEXT = 250  # characters, by IPTC's standard
ROOT = "scenecaps"  # of our hierarchical keywords, which keeps them apart from the user's
_SEPARATORS = {DIGIKAM_TAGS: "/", LIGHTROOM_TAGS: "|"}
_MASKS = {"/": "\u2215", "|": "\u2223"}
_UNMASKED = str.maketrans({mask: mark for mark, mask in _MASKS.items()})


def words_of(graph: SceneGraph) -> Fields:
    whole = [graph.caption.text] if graph.caption and graph.caption.text.strip() else []
    paths = [(ROOT, *path) for path in keyword_paths(graph)]
    short = [text if len(text) <= MAX_ALT_TEXT else f"{text[: MAX_ALT_TEXT - 1]}…" for text in whole]
    words = {CAPTION: whole, ALT_TEXT: short, KEYWORDS: keywords(graph)} | _joined(paths)
    return {field: list(map(as_xml_text, texts)) for field, texts in words.items()}


def in_every_list(words: Fields, our_tags: Iterable[str] = ()) -> Fields:
    """The user's words. A program reads only the first list of keywords that it finds, so each needs all."""
    every = [
        tuple(word.translate(_UNMASKED) for word in text.split(mark))
        for field, mark in _SEPARATORS.items()
        for text in words[field]
    ]
    paths, filed = [path for path in every if path[0] != ROOT], {word for path in every for word in path}
    if ROOT in words[KEYWORDS]:  # darktable and Lightroom list each level of our hierarchy as a keyword
        filed.update(word for tag in our_tags if tag.startswith(f"{ROOT}/") for word in tag.split("/"))
    lists = _joined([*paths, *((word,) for word in words[KEYWORDS] if word not in filed)])
    return words | lists | {KEYWORDS: [*words[KEYWORDS], *(path[-1] for path in paths)]}


def _joined(paths: list[tuple[str, ...]]) -> Fields:
    """Neither list can escape its separator, so a word's own becomes a character that looks like it."""
    return {
        field: [mark.join(word.replace(mark, _MASKS[mark]) for word in path) for path in paths]
        for field, mark in _SEPARATORS.items()
    }


def once(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))
