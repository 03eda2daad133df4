"""A trained network without a copy head, applied to scene graphs. It may say what its graph lacks."""

from collections.abc import Sequence

import numpy as np

from scenecaps.core.graph import Caption
from scenecaps.models.captions.assembly import SETTING, CaptionGraph, assemble, caption_word
from scenecaps.models.captions.content import offered
from scenecaps.models.captions.edits import Edits
from scenecaps.models.captions.following import spans_of_words
from scenecaps.models.captions.label_rows import LabelRows
from scenecaps.models.captions.parts import Facts, union
from scenecaps.models.captions.search import Problem, beam_search
from scenecaps.models.captions.settings import CaptionSettings
from scenecaps.models.captions.text import caption_of, pointers
from scenecaps.models.captions.vocabulary import sentence
from scenecaps.models.captions.word_rules import WordRules
from scenecaps.models.runtimes import Network


class WordWriter:
    def __init__(self, settings: CaptionSettings, network: Network, *, neutral: bool = False) -> None:
        self._settings, self._network = settings, network
        self.rows, self.rules = LabelRows(settings), WordRules(settings, neutral=neutral)

    def captions(
        self, graphs: Sequence[tuple[Facts, Edits]], grids: Sequence[np.ndarray | None], beam_size: int
    ) -> list[Caption | None]:
        """None where the network has too little to read, or has no embedding for a person's label."""
        limits = self._settings.assembly
        assembled = [
            assemble(facts.graph, limits, grid) for (facts, _), grid in zip(graphs, grids, strict=True)
        ]
        texts = self.texts(assembled, beam_size)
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
            if caption_word(one.label, limits) not in self.rows.objects
        )
        wanted = unknown & (facts.typed | edits.facts) | edits.facts * self._settings.search.openings
        if wanted & ~union(part.facts for part in spans):
            return None
        first = {span: part for part, span in reversed(spans.items())}
        return caption_of(
            text, [one for span in sorted(first) for one in pointers(facts, first[span], span, edits.facts)]
        )

    def problem(self, graph: CaptionGraph) -> Problem[WordRules]:
        return Problem(self.rules, (), self._settings.search.max_words + 1, self.rules.bias(graph))

    def texts(self, graphs: Sequence[CaptionGraph], beam_size: int) -> list[str]:
        search = self._settings.search
        known = {
            place: graph
            for place, graph in enumerate(map(self.rows.known, graphs))
            if len(graph.nodes) >= search.min_nodes
            and any(SETTING not in node.attributes for node in graph.nodes)
        }
        texts = [""] * len(graphs)
        if known:
            some = list(known.values())
            inputs, problems = self.rows.inputs(some), list(map(self.problem, some))
            found = beam_search(self._network, inputs, problems, beam_size, search.length_penalty)
            for place, words in zip(known, found, strict=True):
                texts[place] = sentence([self._settings.words[word] for word in words]) if words else ""
        return texts
