"""How faithful a file's captions are to their own graphs."""

from collections import Counter
from pathlib import Path
from typing import Any

from scenecaps.core.errors import ScenecapsError
from scenecaps.evaluation.metrics.faithfulness import Verdict, judge
from scenecaps.formats.records import read_records

MAX_EXAMPLES = 10


def faithfulness_report(path: Path) -> dict[str, Any]:
    """Each figure is a share of the captions, in percent."""
    counts, skipped, added = Counter[str](), Counter[str](), Counter[str]()
    examples: list[dict[str, Any]] = []
    for number, graph in enumerate(read_records(path), 1):
        if graph.caption is None or graph.caption.source == "person":
            skipped["have no caption" if graph.caption is None else "have a caption that a person wrote"] += 1
            continue
        verdict = judge(graph)
        faults = {name: found for name, found in verdict._asdict().items() if found}
        counts.update(
            ["captions", *(faults or ["faithful"]), *["by_rules"] * (graph.caption.source == "rules")]
        )
        added.update(verdict.added)
        if faults and len(examples) < MAX_EXAMPLES:
            examples.append({"record": number, "caption": graph.caption.text, **faults})
    if not counts:
        raise ScenecapsError(f"{path}: no record has a caption to judge; `scenecaps caption` writes them")
    names = ("faithful", *Verdict._fields, "by_rules")
    return {
        "captions": counts["captions"],
        **{name: 100 * counts[name] / counts["captions"] for name in names},
        "added_words": dict(added.most_common()),
        "examples": examples,
        "warnings": [f"{path}: records that {why} are left out: {count:,}" for why, count in skipped.items()],
    }
