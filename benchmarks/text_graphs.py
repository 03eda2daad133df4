"""python benchmarks/text_graphs.py FACTUAL_CSV: how many of FACTUAL's tuples the caption parser finds."""

import re
from itertools import islice
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from scenecaps.core.graph import SceneGraph, Tag
from scenecaps.evaluation.metrics.resampling import Resampled
from scenecaps.formats.factual import read_factual
from scenecaps.language.inflection import conjugation, is_known_verb, progressive
from scenecaps.language.lexicon import lexicon
from scenecaps.language.phrases import is_preposition
from scenecaps.language.word_classes import AMOUNTS, BELONGS, HOLDERS, ONE_OF, PORTIONS
from scenecaps.models.parser.parser import shipped_parser

# FACTUAL's annotators write these, by its training split.
SPELLINGS = {
    **{
        name: name.replace(" ", "")
        for name in (
            "cell phone",
            "surf board",
            "snow board",
            "side walk",
            "skate board",
            "counter top",
            "wet suit",
        )
    },
    **{
        "guy": "person",
        "someone": "person",
        "hotdog": "hot dog",
        "t shirt": "t-shirt",
        "wood": "wooden",
        "blond": "blonde",
    },
}
PREDICATES = {
    **dict.fromkeys(("beneath", "underneath", "below"), "under"),
    **{"in between": "between", "inside of": "inside", "atop": "on top of", "on front of": "in front of"},
    **{"lie": "lay", "seat": "sit", "full of": "have", "hold up": "hold", "hold onto": "hold", "putt": "put"},
}
GROUPS = ("group", "herd", "flock", "crowd")
KINDS = {
    "objects": {1},
    "attributes": {2},
    "relations": {3},
    "attributes and relations": {2, 3},
    "all": {1, 2, 3},
}


def tuples(graph: SceneGraph) -> set[tuple[str, ...]]:
    labels = {item.id: item.label for item in graph.objects}
    return {
        *((item.label,) for item in graph.objects),
        *((item.label, tag.label) for item in graph.objects for tag in item.attributes),
        *((labels[edge.subject], edge.predicate, labels[edge.object]) for edge in graph.relations),
    }


def in_factuals_terms(graph: SceneGraph) -> set[tuple[str, ...]]:
    """Our graph's tuples, with FACTUAL's plurals, lemmas, directions and words."""
    labels, found = {}, set()
    for item in graph.objects:
        units = [tag.label.split()[-2] for tag in item.attributes if tag.label.endswith(" of")]
        label = (item.name or item.label).lower()
        label = label if label == "wood" else SPELLINGS.get(label, label)
        labels[item.id] = label = (
            lexicon().plural(label) if item.count and not PORTIONS.intersection(units) else label
        )
        found |= {(label,), *[(label, str(item.count))] * isinstance(item.count, int)}
        for tag in item.attributes:
            found |= set(_of_attribute(label, tag))
    edges = [edge for edge in graph.relations if edge.predicate != ONE_OF]
    for edge in edges:
        others = [one for one in edges if one is not edge]
        is_placed = any((one.object, one.subject) == (edge.subject, edge.object) for one in others)
        if edge.predicate in ("with", "has", "have", BELONGS) and is_placed:
            continue  # of "a plate with food on it", only where the food is; of "on her phone", not whose
        found.add(_triplet(labels[edge.subject], edge.predicate, labels[edge.object]))
    return found


def _of_attribute(label: str, tag: Tag) -> list[tuple[str, ...]]:
    words = tag.label.lower().split()
    if words[-1] == "of":
        unit = [words[-2]] * (words[-2] in ("piece", "slice", "part", "patch")) + ["group of"] * (
            words[-2] in GROUPS
        )
        return [(label, word) for word in (*words[:-2], *unit)]
    if tag.role and words[0].startswith("play") and words[1:] and not is_preposition(words[1]):
        return [(game := " ".join(words[1:]),), (label, "play", game)]
    if words[-2:] in (["the", "background"], ["the", "foreground"], ["the", "air"]) and words[2:]:
        return [(words[-1],), _triplet(label, " ".join(words[:-1]), words[-1])]
    if words[1:] == ["covered"]:
        return [(words[0],), (words[0], "cover", label)]
    if tag.role:
        return [(label, progressive(words[0]) if conjugation(words[0]).participle != words[0] else words[0])]
    look = " ".join(words).removeprefix("very ")
    return [] if words[0] in AMOUNTS or is_preposition(words[0]) else [(label, SPELLINGS.get(look, look))]


def _triplet(subject: str, predicate: str, target: str) -> tuple[str, str, str]:
    first, *rest = [word for word in predicate.split() if word not in ("the", "a", "being")] or [predicate]
    is_verb = is_known_verb(first) and not is_preposition(first) and first not in ("close", "full")
    lemma = conjugation(first).base if is_verb else first
    words = re.sub(
        r"\b(in|at|by) (middle|top|side|bottom|edge|end) of", r"on \2 of", " ".join([lemma, *rest])
    )
    words = re.sub(rf"\b({'|'.join(PREDICATES)})\b", lambda found: PREDICATES[found[0]], words)
    words = re.sub(r"^(try|wait|about|get ready|prepare|ready) to ", "", words)
    holder = (lexicon().singular(subject) or subject).split()[-1].replace("glasses", "glass")
    if predicate == "of" and holder in HOLDERS:
        return target, HOLDERS[holder], subject
    if predicate == "of" and lexicon().is_mass(target):
        return subject, "have", target
    if predicate in ("of", BELONGS):
        return target, "have", subject
    is_passive = is_verb and conjugation(first).participle == first != lemma
    if is_passive and (
        (rest == ["by"] and lemma != "park") or (lemma == "cover" and rest in (["in"], ["with"]))
    ):
        return target, lemma, subject
    noun, is_person = target.split()[-1], lexicon().is_person(subject.split()[-1])
    if is_person and lexicon().root(noun) == "clothing" and words in ("in", "dress in", "have on", "with"):
        return subject, "wear", target
    return (
        subject,
        "have" if words == "with" and is_person and noun in ("hair", "beard", "mustache") else words,
        target,
    )


class TupleScores(Resampled):
    """F1 of tuples whose words are equal, pooled over the captions. SPICE would accept synonyms too."""

    def __init__(self, pairs: list[tuple[set, set]]) -> None:
        self.images = len(pairs)
        self._counts = {
            kind: np.array(
                [
                    [sum(len(row) in sizes for row in rows) for rows in (true & found, true, found)]
                    for true, found in pairs
                ]
            )
            for kind, sizes in KINDS.items()
        }

    def _scores(self, times: np.ndarray) -> dict[str, float]:
        totals = {kind: times @ counts for kind, counts in self._counts.items()}
        return {kind: 200 * right / (true + found) for kind, (right, true, found) in totals.items()}


def main(
    file: Path,
    show: Annotated[int, typer.Option(help="Print this many wrong parses.")] = 0,
    limit: Annotated[int | None, typer.Option(min=1, help="Take only the first captions.")] = None,
) -> None:
    truth = list(islice(read_factual(file), limit))
    parsed = shipped_parser().parse_all(graph.references[0] for graph in truth)
    pairs = list(zip(map(tuples, truth), map(in_factuals_terms, parsed), strict=True))
    wrong = [(graph, *pair) for graph, pair in zip(truth, pairs, strict=True) if pair[0] != pair[1]]
    for graph, true, found in wrong[:show]:
        print(f"{graph.references[0]} | missed {sorted(true - found)} | added {sorted(found - true)}")
    scores = TupleScores(pairs)
    print(f"{file.name}: {len(pairs):,} captions, {100 - 100 * len(wrong) / len(pairs):.1f} % parsed exactly")
    for (kind, value), (low, high) in zip(scores.scores().items(), scores.intervals().values(), strict=True):
        print(f"F1 of {kind}: {value:.1f} [{low:.1f}, {high:.1f}]")


if __name__ == "__main__":
    typer.run(main)
