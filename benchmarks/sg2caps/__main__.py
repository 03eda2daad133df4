"""python -m benchmarks.sg2caps --data DATA --out FOLDER. Running it again goes on where it stopped."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated

import numpy as np
import skimage.data
import typer
from PIL import Image

from benchmarks.scoring import Data, Ids, caption_scores, photo_of, true_captions
from benchmarks.sg2caps.runs import captions_file, train_and_caption
from benchmarks.sg2caps.thresholds import captions_by_threshold
from benchmarks.sg2caps.variants import TEXT_INPUTS, TEXT_ON_TEXT, VARIANTS, Variant
from scenecaps.formats.files import read_json
from scenecaps.graph import SceneGraph

METRICS = ("BLEU-1", "BLEU-4", "ROUGE-L", "CIDEr", "CHAIRs")
EXAMPLES = ("astronaut", "camera", "cat", "coffee")  # in the public domain, or under CC0


def table(truth: Mapping[str, SceneGraph], rows: Iterable[tuple[Variant, list[str]]]) -> Iterator[str]:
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


def main(
    data: Data,
    out: Annotated[Path, typer.Option(help="Where the models, captions and tables go.")],
    photos: Ids = "photos/test_captions.txt",
) -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("scenecaps").setLevel(logging.INFO)
    out.mkdir(parents=True, exist_ok=True)
    with_photo = sorted(photo.stem for photo in (data / "photos/coco").glob("*.jpg"))
    (out / "with_photo.txt").write_text("\n".join(with_photo))
    examples = [out / f"{name}.png" for name in EXAMPLES]
    for file in examples:
        Image.fromarray(getattr(skimage.data, file.stem)()).save(file)

    truth, validation = true_captions(data, photos), true_captions(data, "photos/val.txt")
    files = [*(photo_of(data, key) for key in truth), *examples]
    for name in VARIANTS:
        train_and_caption(name, files, [graph.references[0] for graph in truth.values()], data, out)

    def rows(variants: Mapping[str, Variant]) -> list[tuple[Variant, list[str]]]:
        return [(variant, read_json(captions_file(out, name))) for name, variant in variants.items()]

    visual = rows({name: variant for name, variant in VARIANTS.items() if not variant.text_graphs})
    thresholds = captions_by_threshold([photo_of(data, key) for key in validation])
    lines = [
        *table(truth, visual),
        *table(truth, rows({"text": TEXT_ON_TEXT, **TEXT_INPUTS})),
        *table(validation, ((Variant(title), captions) for title, captions in thresholds)),
        f"| | {' | '.join(EXAMPLES)} |",
        "| --- " * (len(EXAMPLES) + 1) + "|",
        *(f"| {variant.title} | {' | '.join(captions[len(truth) :])} |" for variant, captions in visual),
    ]
    (out / "tables.md").write_text("\n".join(lines) + "\n", encoding="utf-8")
    print(f"Wrote {out / 'tables.md'}")


if __name__ == "__main__":
    typer.run(main)
