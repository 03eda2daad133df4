"""From the files of `evaluate relations` to its report, as the object that --json prints."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from scenecaps.core.errors import ScenecapsError
from scenecaps.evaluation.metrics.matching import (
    CUTOFFS,
    IOU_THRESHOLD,
    MATCHING_RULE,
    Hits,
    Truth,
    find_hits,
)
from scenecaps.evaluation.metrics.pairing import Pairing, Tally
from scenecaps.evaluation.metrics.recall import RelationRecall, shown_scores
from scenecaps.evaluation.metrics.triplets import SeenTriplets, Triplet, triplet_types
from scenecaps.evaluation.protocol import Protocol, ProtocolCensus
from scenecaps.evaluation.reports.matched import no_match, placed_records
from scenecaps.formats.records import read_records
from scenecaps.formats.triplet_lists import read_triplet_list


def recall_report(
    truth: Path,
    predicted: Path,
    *,
    train: Path | None,
    unseen: Path | None,
    dictionary: Path | None,
    stated: Protocol,
    intervals: bool,
    cutoffs: Sequence[int] = CUTOFFS,
) -> dict[str, Any]:
    listed = read_triplet_list(unseen, dictionary) if unseen else None
    seen = _read_seen(train) if train else None
    is_unseen: Callable[[Triplet], bool] | None = None
    unseen_source = None
    if listed:
        is_unseen, unseen_source = listed.__contains__, f"the {len(listed):,} listed in {unseen}"
    elif seen:
        is_unseen, unseen_source = seen.lacks, f"all but the {len(seen.triplets):,} in {train}"

    pairing = Pairing(placed_records(truth), Truth)
    census = ProtocolCensus(stated)
    hits: dict[int, Hits] = {}
    predicted_words: set[str] = set()
    for position, place, graph in pairing.pair(placed_records(predicted)):
        census.add(place, graph)
        predicted_words.update(*triplet_types(graph))
        hits[position] = find_hits(
            pairing.kept[position], graph, overlap=bool(stated.overlap), depth=max(cutoffs)
        )
    if not hits:
        raise no_match(truth, predicted, pairing)

    # Images go in the truth's order, so that the predictions' order changes no interval.
    recall = RelationRecall(unseen=is_unseen, predicates=seen.predicates if seen else (), cutoffs=cutoffs)
    missing = Tally("images with no prediction, scored 0")
    for position, image in enumerate(pairing.kept):
        if len(image) and position not in hits:
            missing.add(pairing.names[position])
        recall.add_hits(image, hits.setdefault(position, find_hits(image, None)))

    tallies = pairing.tallies(missing)
    notes = list(_notes(recall, unseen_source))
    if (foreign := _foreign_words(predicted_words, pairing.kept, seen)).count:
        notes.append(f"{foreign}.")
    if listed and seen and (leaked := listed & seen.triplets):
        notes.append(f"Listed triplets that occur in {train}, and still count as unseen: {len(leaked):,}.")
    return {
        **recall.scores(),
        **shown_scores(list(hits.values())),
        **({"intervals": recall.intervals()} if intervals else {}),
        "per_predicate": recall.per_predicate(),
        "protocol": {
            **census.settings(),
            "overlap_filter": bool(stated.overlap),
            "matching": MATCHING_RULE,
            "iou_threshold": IOU_THRESHOLD,
            "unseen_triplets": unseen_source,
            "mean_recall_over": f"the predicates of {truth}" + (f" and {train}" if train else ""),
            "predicates": len(recall.predicates),
            "images": recall.images,
            "images_without_relations": recall.images_without_relations,
            "rows": recall.rows,
            "unseen_rows": recall.unseen_rows if is_unseen else None,
            **{name: tally.count for name, tally in tallies.items()},
        },
        "notes": notes,
        "warnings": [*(str(tally) for tally in tallies.values() if tally.count), *census.warnings()],
    }


def _read_seen(train: Path) -> SeenTriplets:
    seen = SeenTriplets.of(read_records(train))
    if not seen.triplets:
        raise ScenecapsError(f"{train}: holds no relation, so it cannot tell which triplets are unseen")
    return seen


def _foreign_words(predicted: set[str], truth: list[Truth], seen: SeenTriplets | None) -> Tally:
    """Another vocabulary or spelling would otherwise only show as a low score."""
    known = {word for image in truth for triplet in image.triplets() for word in triplet}
    foreign = Tally("Predicted words that no true or training relation has, and that cannot hit")
    for word in sorted(predicted.difference(known, *(seen.triplets if seen else ()))):
        foreign.add(word or "an object without a label")
    return foreign


def _notes(recall: RelationRecall, unseen_source: str | None) -> Iterator[str]:
    if not recall.images:
        yield "No figure is defined: the truth holds no relation."
        return
    if unseen_source is None:
        yield "zR is undefined: it needs --train or --unseen."
    elif not recall.unseen_rows:
        yield "zR is undefined: no true relation is unseen."
    if not recall.images_with_second_predicate:
        yield (
            "No predicted pair has a second predicate, so the ng figures equal the constrained ones. "
            "They need relate --top K --all-predicates."
        )
    if recall.images_short_of_pairs:
        yield (
            f"Constrained recall may be cut short in {recall.images_short_of_pairs:,} of {recall.images:,} "
            f"images, which have several predicates a pair and under {max(recall.cutoffs)} distinct pairs. "
            f"Take it from relate --top {max(recall.cutoffs)} without --all-predicates."
        )
