"""The trained tagger, applied to texts."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice

import numpy as np

from scenecaps.core.arrays import softmax
from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph
from scenecaps.core.threads import batched
from scenecaps.language.parsing.sentence import NOUNS, ROLES, Role, Word, split
from scenecaps.language.parsing.statements import graph_of
from scenecaps.models import model_folder
from scenecaps.models.parser.features import AT_ONCE, features_of, padded
from scenecaps.models.parser.settings import ParserSettings
from scenecaps.models.runtimes import Network, load_network

MAX_CHARACTERS = 2000
MIN_CHANCE = 0.35  # a less likely arc is left out
TEXTS_AT_ONCE = 1000
_HEADS: dict[Role, tuple[str, ...]] = {
    **dict.fromkeys(("listed", "owner", "same", "number", "verb"), NOUNS),
    "noun": ("verb", "link", "look"),
    "part": (*NOUNS, "part", "look"),
    "look": (*NOUNS, "part"),
    "shade": ("look",),
    "link": (*NOUNS, "verb"),
    "more": ("verb", "link", "more", "look"),
    "adverb": (*NOUNS, "verb"),
}
_MAY_HEAD = np.array([[head in _HEADS.get(role, ()) for head in ROLES] for role in ROLES])


class Parser:
    SETTINGS, MODULE = ParserSettings, "parser.network.ParserNetwork"

    def __init__(self, network: Network, fingerprint: str = "") -> None:
        self._network, self.fingerprint = network, fingerprint

    @staticmethod
    def methods(settings: ParserSettings) -> list[str]:
        return ["tag"]

    def parse(self, text: str) -> SceneGraph:
        if not isinstance(text, str) or not text.strip():
            raise ScenecapsError("there is no text to parse")
        if len(text) > MAX_CHARACTERS:
            raise ScenecapsError(
                f"the text has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}"
            )
        return next(self.parse_all([text]))

    def parse_all(self, texts: Iterable[str]) -> Iterator[SceneGraph]:
        """For a data set's captions: an empty one gives an empty graph, and a long one is cut off."""
        for some in batched(texts, TEXTS_AT_ONCE):
            read = [split(text[:MAX_CHARACTERS]) for text in some]
            tagged = iter(self.tagged([sentence for sentences, _ in read for sentence in sentences]))
            for sentences, quotes in read:
                words: list[Word] = []
                for sentence in islice(tagged, len(sentences)):
                    start = len(words)
                    words += [
                        Word(one.text, one.role, None if one.head is None else start + one.head)
                        for one in sentence
                    ]
                yield graph_of(words, quotes)

    def tagged(self, sentences: Sequence[Sequence[str]]) -> list[list[Word]]:
        features, found = features_of(sentences), {}
        for some in batched(sorted(range(len(sentences)), key=lambda at: len(sentences[at])), AT_ONCE):
            for at, roles, arcs in zip(
                some, *self._network("tag", *padded([features[at] for at in some])), strict=True
            ):
                found[at] = _decoded(sentences[at], roles, arcs)
        return [found[at] for at in range(len(sentences))]


def _decoded(texts: Sequence[str], role_logits: np.ndarray, arc_logits: np.ndarray) -> list[Word]:
    """Each word takes its likeliest head among those that its role allows."""
    length = len(texts)
    roles = role_logits[:length].argmax(axis=1)
    chances = softmax(arc_logits[:length, :length]) * (
        _MAY_HEAD[roles][:, roles] | np.eye(length, dtype=bool)
    )
    heads, is_sure = chances.argmax(axis=1).tolist(), (chances.max(axis=1) >= MIN_CHANCE).tolist()
    rows = enumerate(zip(texts, roles, heads, is_sure, strict=True))
    return [
        Word(text, ROLES[role], head if sure and head != at else None)
        for at, (text, role, head, sure) in rows
    ]


@cache
def shipped_parser() -> Parser:
    """It is small, so it stays on the CPU."""
    stored = model_folder.read_part(model_folder.SHIPPED, "parser", ParserSettings)
    return Parser(load_network(stored, "cpu", ["tag"], Parser.MODULE), stored.fingerprint)
