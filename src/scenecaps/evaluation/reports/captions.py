"""From the files of `evaluate captions` to its report, as the object that --json prints."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph
from scenecaps.evaluation.metrics.caption_scores import CaptionedImage, CaptionScores
from scenecaps.evaluation.metrics.frequency_table import stored_frequencies
from scenecaps.evaluation.metrics.java_scorers import java_score
from scenecaps.evaluation.metrics.pairing import Pairing, Tally
from scenecaps.evaluation.reports.matched import name_by_coco_id, no_match
from scenecaps.formats.caption_files import scan_captions
from scenecaps.formats.common.files import read_lines
from scenecaps.formats.common.instances import InstanceFile
from scenecaps.language.finder import Nouns, coco_nouns

MAX_CAPTION_LENGTH = 10_000
FEW_IMAGES = 100


@dataclass(frozen=True)
class CaptionOptions:
    instances: Path | None
    synonyms: Path | None
    stored_frequencies: bool | None  # None: only for a single image
    meteor: bool
    spice: bool | None  # None: only if it needs no download
    intervals: bool


def caption_report(truth: Path, predicted: Path, options: CaptionOptions) -> dict[str, Any]:
    nouns = _read_nouns(options.synonyms) if options.synonyms else coco_nouns()
    images, tallies = _matched_images(truth, predicted, options.instances)
    listed = list(images.values())
    stored = len(images) == 1 if options.stored_frequencies is None else options.stored_frequencies
    has_objects = bool(options.instances) or any(image.labels for image in listed)
    scores = CaptionScores(listed, stored_frequencies() if stored else None, nouns if has_objects else None)
    names = list(images)
    tallies["empty_captions"] = Tally("empty captions and failed photos, scored 0")
    for position in scores.empty:
        tallies["empty_captions"].add(names[position])

    figures: dict[str, float | None] = dict(scores.scores())
    unavailable = {}
    if not has_objects:
        reason = "needs the true objects: give --instances, or true records that have them"
        unavailable = dict.fromkeys(("CHAIRs", "CHAIRi"), reason)
    for name in ("METEOR", "SPICE"):
        try:
            if {"METEOR": options.meteor, "SPICE": options.spice}[name] is False:
                raise ScenecapsError(f"turned off by --no-{name.lower()}")
            figures[name] = java_score(name, listed, download=bool(options.spice))
        except ScenecapsError as error:
            unavailable[name] = str(error)

    source = "stored, from {:,} COCO training images" if stored else "from the {:,} scored images"
    return {
        **figures,
        **dict.fromkeys(unavailable),
        **({"intervals": scores.intervals()} if options.intervals else {}),
        "unavailable": unavailable,
        "invented_objects": dict(scores.invented.most_common()),
        "per_image": {
            name: {"CIDEr": 100 * cider, "ROUGE-L": 100 * rouge}
            for name, cider, rouge in zip(names, scores.cider.tolist(), scores.rouge.tolist(), strict=True)
        },
        "protocol": {
            "images": len(images),
            "references": sum(len(image.references) for image in listed),
            "cider_frequencies": source.format(scores.frequencies.images),
            "chair_synonyms": str(options.synonyms or "scenecaps's own table") if has_objects else None,
            **{name: tally.count for name, tally in tallies.items()},
        },
        "notes": list(_notes(len(images), stored)),
        "warnings": [str(tally) for tally in tallies.values() if tally.count],
    }


def _matched_images(
    truth: Path, predicted: Path, instances: Path | None
) -> tuple[dict[str, CaptionedImage], dict[str, Tally]]:
    """The images of both files by name, in the truth's order, and counts of the others."""
    pairing = Pairing(_identified(truth), lambda graph: graph)
    if not any(graph.references for graph in pairing.kept):
        raise ScenecapsError(f"{truth}: holds no true captions; are --truth and --predicted swapped?")
    written = {
        position: graph.caption for position, _, graph in pairing.pair(_identified(predicted, written=True))
    }
    if not written:
        raise no_match(truth, predicted, pairing)
    if not any(written.values()):
        raise ScenecapsError(f"{predicted}: no record has a `caption`; `scenecaps caption` writes them")

    missing = Tally("true images with no prediction, left out")
    without_references = Tally("images with no true caption, left out")
    graphs = {}
    for position, (name, graph) in enumerate(zip(pairing.names, pairing.kept, strict=True)):
        graph.references = [text for text in graph.references or [] if text.strip()]
        if position not in written:
            missing.add(name)
        elif not graph.references:
            without_references.add(name)
        else:
            graphs[name] = graph.model_copy(update={"caption": written[position]})
    if not graphs:
        raise ScenecapsError(f"{truth}: {without_references}")
    true = InstanceFile(instances).with_objects(graphs.values()) if instances else graphs.values()
    tallies = pairing.tallies(missing) | {"images_without_references": without_references}
    return dict(zip(graphs, map(_captioned, true), strict=True)), tallies


def _identified(path: Path, *, written: bool = False) -> Iterator[tuple[str, SceneGraph]]:
    """A failed photo among the `written` is kept, and so scores as an empty caption."""
    place = None
    for place, graph in scan_captions(path):
        texts = [graph.caption.text if graph.caption else "", *(graph.references or [])]
        if max(map(len, texts)) > MAX_CAPTION_LENGTH:
            raise ScenecapsError(f"{place}: a caption is over the limit of {MAX_CAPTION_LENGTH:,} characters")
        name_by_coco_id(graph)
        yield place, graph.model_copy(update={"error": None}) if written else graph
    if place is None:
        raise ScenecapsError(f"{path}: holds no caption")


def _captioned(graph: SceneGraph) -> CaptionedImage:
    labels = [name for item in graph.objects if (name := item.category or item.label)]
    return CaptionedImage(graph.caption.text if graph.caption else "", graph.references or [], labels)


def _read_nouns(path: Path) -> Nouns:
    lines = read_lines(path)
    if not any("," in line for line in lines) or lines[0].startswith(("{", "[")):
        raise ScenecapsError(f'{path}: not a table of synonyms, whose lines are like "couch, sofa, futon"')
    return Nouns.from_lines(lines)


def _notes(images: int, stored: bool) -> Iterator[str]:
    if stored:
        yield "CIDEr uses stored frequencies, so it does not compare with published figures."
    elif images < FEW_IMAGES:
        yield "So few images give CIDEr poor frequencies; --stored-frequencies is steadier."
