"""Making one edit in a graph and in its captions alike, which teaches the captioner to follow edits."""

import random
from collections.abc import Sequence
from dataclasses import replace

from scenecaps.language.inflection import indefinite_article
from scenecaps.language.lexicon import lexicon
from scenecaps.models.captions.assembly import CaptionGraph
from scenecaps.models.captions.settings import CaptionSettings
from scenecaps.models.captions.vocabulary import PLACEHOLDER, tokenize
from scenecaps.training.captions.head import Words

PLACEHOLDER_SHARE = 0.15


class Editor:
    def __init__(self, settings: CaptionSettings) -> None:
        known = set(settings.words)
        self._pools = [
            [label for label in labels if "<" not in label and known.issuperset(tokenize(label))]
            for labels in (settings.objects, settings.predicates, settings.attributes)
        ]

    def edited(
        self, graph: CaptionGraph, captions: Sequence[Words], rng: random.Random
    ) -> tuple[CaptionGraph, list[Words]]:
        """Swap a label, predicate or attribute that a caption has. Without one, nothing changes."""
        by_role = (
            [node.label for node in graph.nodes],
            [predicate for _, predicate, _ in graph.edges],
            [label for node in graph.nodes for label in node.attributes],
        )
        texts = [f" {' '.join(words)} " for words in captions]
        said = " | ".join(texts)
        named = [
            [
                label
                for label in labels
                if f" {label} " in said and not any(f" {form} " in said for form in lexicon().plurals(label))
            ]
            for labels in by_role
        ]
        roles = [role for role, labels in enumerate(named) if labels and self._pools[role]]
        if not roles:
            return graph, list(captions)
        role = rng.choice(roles)
        old, new = rng.choice(named[role]), rng.choice(self._pools[role])
        if role == 0 and rng.random() < PLACEHOLDER_SHARE:
            new = PLACEHOLDER
        if new in by_role[role]:
            return graph, list(captions)
        article = indefinite_article(new)
        for before in (" a", " an"):
            texts = [text.replace(f"{before} {old} ", f" {article} {old} ") for text in texts]
        return _with_label(graph, role, old, new), [
            text.replace(f" {old} ", f" {new} ").split() for text in texts
        ]


def _with_label(graph: CaptionGraph, role: int, old: str, new: str) -> CaptionGraph:
    def swap(label: str, own_role: int) -> str:
        return new if (own_role, label) == (role, old) else label

    nodes = tuple(
        replace(node, label=swap(node.label, 0), attributes=tuple(swap(word, 2) for word in node.attributes))
        for node in graph.nodes
    )
    return replace(graph, nodes=nodes, edges=tuple((a, swap(words, 1), b) for a, words, b in graph.edges))
