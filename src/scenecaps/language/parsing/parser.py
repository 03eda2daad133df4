"""Parsing captions with spaCy, which is loaded only when it is asked for."""

import os
from collections.abc import Iterable, Iterator
from importlib.util import find_spec

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph
from scenecaps.language.parsing.rules import graph_of

DEFAULT_MODEL = "en_core_web_sm"
RULES_VERSION = 1  # raise it with any change to the rules, or training reuses the old parses
MAX_CHARACTERS = 1000


def parse_captions(captions: Iterable[str], *, lemmas: bool = False) -> Iterator[SceneGraph]:
    """A graph for each caption. With `lemmas`, "sitting on" is "sit on", as FACTUAL and SPICE have it."""
    name = os.environ.get("SCENECAPS_PARSER") or DEFAULT_MODEL
    advice = "docs/text-graphs.md says how to install it"
    if not find_spec("spacy"):
        raise ScenecapsError(f"parsing captions needs spaCy; {advice}")
    import spacy

    try:
        language = spacy.load(name, exclude=["ner"])
    except OSError as error:
        raise ScenecapsError(f"{name}: spaCy cannot load this model; {advice}") from error
    # The tagger takes capitalised nouns for names.
    texts = (" ".join(caption[:MAX_CHARACTERS].lower().split()) for caption in captions)
    return (graph_of(parsed, lemmas=lemmas) for parsed in language.pipe(texts, batch_size=256))
