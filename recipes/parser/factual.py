"""python -m recipes.parser.factual DATA WORK MODEL: FACTUAL's captions, tagged so as to give its graphs.

MODEL is en_core_web_sm or its folder. A tree is changed, a word at a time, while its graph gets closer.
"""

import json
from collections.abc import Iterator
from dataclasses import astuple, replace
from itertools import islice
from pathlib import Path

import spacy
import typer

from benchmarks.text_graphs import in_factuals_terms, tuples
from recipes.parser.tagging import tagged
from scenecaps.formats.factual import read_factual
from scenecaps.language.parsing.sentence import NOUNS, Word
from scenecaps.language.parsing.statements import graph_of

CAPTIONS, MAX_CHANGES, MIN_F1 = 30_000, 3, 0.75


def f1_of(words: list[Word], truth: set) -> float:
    found = in_factuals_terms(graph_of(words))
    return 2 * len(found & truth) / (len(found) + len(truth))


def changed(words: list[Word], truth: set) -> Iterator[list[Word]]:
    def with_(changes: dict[int, tuple]) -> list[Word]:
        return [
            replace(word, role=changes[at][0], head=changes[at][1]) if at in changes else word
            for at, word in enumerate(words)
        ]

    nouns = [at for at, word in enumerate(words) if word.role in NOUNS]
    labels = {row[0].split()[-1] for row in truth}
    for at, word in enumerate(words):
        following = next((noun for noun in nouns if noun > at), None)
        if word.role in ("part", "look") and following is not None:
            yield with_({at: ("look" if word.role == "part" else "part", following)})
        if word.role in ("part", "look") and word.text in labels and following == at + 1:
            # "Dog runs" was taken for one noun.
            heirs = {one: (other.role, at) for one, other in enumerate(words[:at]) if other.head == following}
            yield with_(heirs | {at: ("noun", None), following: ("verb", at)})
        if word.role in NOUNS and word.text not in labels and following == at + 1:
            place = word.role, word.head
            for role in ("look", "part"):
                yield with_({at: (role, following), following: place})
        if word.role in ("link", "verb"):
            heads = [
                one
                for one, other in enumerate(words[:at])
                if one in nouns or (other.role, word.role) == ("verb", "link")
            ]
            yield from (with_({at: (word.role, head)}) for head in heads if head != word.head)


def fitted(words: list[Word], truth: set) -> tuple[list[Word], float]:
    best = f1_of(words, truth)
    for _ in range(MAX_CHANGES):
        others = [(f1_of(other, truth), other) for other in changed(words, truth)] if best < 1 else []
        score, other = max(others, key=lambda pair: pair[0], default=(0, words))
        if score <= best:
            break
        best, words = score, other
    return words, best


def main(data: Path, work: Path, model: str) -> None:
    graphs = [
        graph for graph in islice(read_factual(data / "factual/train.csv.gz"), CAPTIONS) if graph.objects
    ]
    trees = spacy.load(model, exclude=["ner", "lemmatizer"]).pipe(
        graph.references[0].lower() for graph in graphs
    )
    with (work / "factual.jsonl").open("w") as file:
        for graph, tree in zip(graphs, trees, strict=True):
            words, score = fitted(tagged(tree), tuples(graph))
            if score >= MIN_F1:
                print(json.dumps(list(map(astuple, words))), file=file)


if __name__ == "__main__":
    typer.run(main)
