"""The tables of docs/sg2caps.md."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from benchmarks.scoring import caption_scores, photo_of, true_captions
from benchmarks.sg2caps.graphs import EXAMPLES, OBJECTS, PHOTOS
from benchmarks.sg2caps.runs import captions_file
from benchmarks.sg2caps.thresholds import captions_by_threshold
from benchmarks.sg2caps.variants import TEXT_INPUTS, TEXT_ON_TEXT, VARIANTS, Variant
from scenecaps.core.graph import SceneGraph
from scenecaps.formats.common.files import read_json

METRICS = ("BLEU-1", "BLEU-4", "ROUGE-L", "CIDEr", "CHAIRs")
Rows = Sequence[tuple[Variant, list[str]]]


def tables(data: Path, out: Path, model: Path | None) -> Iterator[str]:
    def rows(variants: Mapping[str, Variant], graphs: str) -> Rows:
        files = ((variant, read_json(captions_file(out, name))) for name, variant in variants.items())
        return [(variant, captions[graphs]) for variant, captions in files if graphs in captions]

    photos, validation = true_captions(data, PHOTOS), true_captions(data, "photos/val.txt")
    visual = {name: variant for name, variant in VARIANTS.items() if not variant.text_graphs}
    yield from _table(photos, rows(visual, "photos"))
    yield from _table(true_captions(data, OBJECTS), rows(visual, "objects"))
    yield from _table(photos, rows({"text": TEXT_ON_TEXT, **TEXT_INPUTS}, "photos"))
    thresholds = captions_by_threshold([photo_of(data, key) for key in validation], model)
    yield from _table(validation, [(Variant(title), captions) for title, captions in thresholds])
    yield f"| | {' | '.join(EXAMPLES)} |"
    yield "| --- " * (len(EXAMPLES) + 1) + "|"
    for variant, captions in rows(visual, "photos"):
        yield f"| {variant.title} | {' | '.join(captions[len(photos) :])} |"


def _table(truth: Mapping[str, SceneGraph], rows: Rows) -> Iterator[str]:
    yield f"| | {' | '.join(METRICS)} | CIDEr minus the first row's | the paper's B-1, B-4, R and C |"
    yield "| --- " * (len(METRICS) + 3) + "|"
    first = None
    for variant, captions in rows:
        scores = caption_scores(truth, dict(zip(truth, captions, strict=False)))
        figures, resampled = scores.scores(), scores.resampled()
        cells = [
            "{:.1f} [{:.0f}, {:.0f}]".format(figures[name], *_interval(resampled[name])) for name in METRICS
        ]
        gain = ""
        if first:
            low, high = _interval(resampled["CIDEr"] - first[1])
            gain = f"{figures['CIDEr'] - first[0]:+.1f} [{low:+.1f}, {high:+.1f}]"
        first = first or (figures["CIDEr"], resampled["CIDEr"])
        yield f"| {variant.title} | {' | '.join(cells)} | {gain} | {variant.paper} |"
    yield ""


def _interval(values: np.ndarray) -> np.ndarray:
    return np.percentile(values, [2.5, 97.5])
