"""The text graphs of captions, kept on disk, since parsing all of COCO takes minutes."""

from collections.abc import Iterator, Sequence
from itertools import islice

from scenecaps.core.cache_folder import cache_folder
from scenecaps.core.graph import SceneGraph
from scenecaps.core.progress import track
from scenecaps.formats.records import read_records, write_records
from scenecaps.models.model_folder import digest
from scenecaps.models.parser.parser import shipped_parser
from scenecaps.perception.fingerprints import rules_digest

GRAPHS_A_FILE = 2000


def parses_of(graphs: Sequence[SceneGraph]) -> Iterator[list[SceneGraph]]:
    """For each graph, the text graph of each of its references."""
    parser = shipped_parser().fingerprint, rules_digest("language/**/*.py", "language/*.tsv")
    for start in track(range(0, len(graphs), GRAPHS_A_FILE), "Parsing"):
        part = [graph.references or [] for graph in graphs[start : start + GRAPHS_A_FILE]]
        texts = [text for references in part for text in references]
        file = cache_folder() / "parses" / f"{digest([*parser, texts])}.jsonl"
        if not file.exists():
            write_records(shipped_parser().parse_all(texts), file)
        parsed = read_records(file)
        yield from (list(islice(parsed, len(references))) for references in part)
