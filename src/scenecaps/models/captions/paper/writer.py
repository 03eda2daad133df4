"""A trained network without a copy head, applied to scene graphs. It may say what its graph lacks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from scenecaps.core.graph import Caption
from scenecaps.models.captions.content import offered
from scenecaps.models.captions.edits import Edits
from scenecaps.models.captions.following import spans_of_words
from scenecaps.models.captions.paper.assembly import SETTING, CaptionGraph, assemble, caption_word
from scenecaps.models.captions.paper.batch import GraphBatch, LabelRows
from scenecaps.models.captions.paper.network import Sg2Caps
from scenecaps.models.captions.paper.rules import Rules
from scenecaps.models.captions.paper.search import beam_search
from scenecaps.models.captions.paper.vocabulary import sentence
from scenecaps.models.captions.parts import Facts, union
from scenecaps.models.captions.settings import CaptionSettings
from scenecaps.models.captions.text import caption_of, pointers
from scenecaps.perception.devices import on_device


class PaperWriter:
    def __init__(self, settings: CaptionSettings, network: Sg2Caps, *, neutral: bool = False) -> None:
        self._settings, self._network = settings, network
        self._rows, self._rules = LabelRows(settings), Rules(settings, neutral=neutral)

    def captions(
        self, graphs: Sequence[tuple[Facts, Edits]], grids: Sequence[np.ndarray | None], beam_size: int
    ) -> list[Caption | None]:
        """None where the network has too little to read, or has no embedding for a person's label."""
        limits = self._settings.assembly
        assembled = [
            assemble(facts.graph, limits, grid) for (facts, _), grid in zip(graphs, grids, strict=True)
        ]
        texts = on_device(self._network.label_vectors.device, lambda: self.texts(assembled, beam_size))
        return [
            self._caption(text, *graph) if text else None for text, graph in zip(texts, graphs, strict=True)
        ]

    def _caption(self, text: str, facts: Facts, edits: Edits) -> Caption | None:
        """This network points at nothing, so its words are matched with the labels."""
        spans = spans_of_words(offered(facts, self._settings.assembly, edits.facts), text)
        limits, objects = self._settings.assembly, facts.graph.objects
        unknown = union(
            facts.objects[one.id]
            for one in objects
            if caption_word(one.label, limits) not in self._rows.objects
        )
        wanted = unknown & (facts.typed | edits.facts) | edits.facts * self._settings.search.openings
        if wanted & ~union(part.facts for part in spans):
            return None
        first = {span: part for part, span in reversed(spans.items())}
        return caption_of(
            text, [one for span in sorted(first) for one in pointers(facts, first[span], span, edits.facts)]
        )

    @torch.inference_mode()
    def texts(self, graphs: Sequence[CaptionGraph], beam_size: int | None = None) -> list[str]:
        search = self._settings.search
        known = {
            place: graph
            for place, graph in enumerate(map(self._known, graphs))
            if len(graph.nodes) >= search.min_nodes
            and any(SETTING not in node.attributes for node in graph.nodes)
        }
        texts = [""] * len(graphs)
        if known:
            some = list(known.values())
            nodes, real = self._network.encode(
                GraphBatch.of(some, self._rows).to(self._network.label_vectors.device)
            )
            search = search.model_copy(update={"beam_size": beam_size or search.beam_size})
            bias = self._rules.bias(some).to(nodes.device)
            for place, words in zip(
                known, beam_search(self._network.decoder, nodes, real, self._rules, bias, search), strict=True
            ):
                texts[place] = sentence([self._settings.words[word] for word in words]) if words else ""
        return texts

    def _known(self, graph: CaptionGraph) -> CaptionGraph:
        """Without the objects that have no embedding."""
        kept = [place for place, node in enumerate(graph.nodes) if node.label in self._rows.objects]
        edges = tuple(
            (kept.index(a), words, kept.index(b)) for a, words, b in graph.edges if a in kept and b in kept
        )
        return replace(graph, nodes=tuple(graph.nodes[place] for place in kept), edges=edges)
