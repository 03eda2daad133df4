"""The text graphs of captions, kept on disk, since parsing all of COCO takes minutes."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice

from scenecaps.core.cache_folder import cache_folder
from scenecaps.core.graph import SceneGraph
from scenecaps.formats.records import read_records, write_records
from scenecaps.language.parsing.parser import DEFAULT_MODEL, RULES_VERSION, parse_captions
from scenecaps.models.model_folder import digest
from scenecaps.training.progress import track

GRAPHS_A_FILE = 2000


def parses_of(graphs: Sequence[SceneGraph]) -> Iterator[list[SceneGraph]]:
    """For each graph, the text graph of each of its references."""
    parser = os.environ.get("SCENECAPS_PARSER") or DEFAULT_MODEL
    for start in track(range(0, len(graphs), GRAPHS_A_FILE), "Parsing"):
        part = [graph.references or [] for graph in graphs[start : start + GRAPHS_A_FILE]]
        texts = [text for references in part for text in references]
        file = cache_folder() / "parses" / f"{digest([parser, RULES_VERSION, texts])}.jsonl"
        if not file.exists():
            write_records(parse_captions(texts), file)
        parsed = read_records(file)
        yield from (list(islice(parsed, len(references))) for references in part)
