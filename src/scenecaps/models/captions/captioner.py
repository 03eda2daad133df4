"""A trained SG2Caps, applied to scene graphs."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from scenecaps.core.graph import Caption, SceneGraph, plain_label
from scenecaps.language.finder import setting_nouns
from scenecaps.models import model_folder
from scenecaps.models.captions.assembly import (
    SETTING,
    CaptionGraph,
    Node,
    assemble,
    by_prominence,
    caption_word,
)
from scenecaps.models.captions.batch import GraphBatch, LabelRows
from scenecaps.models.captions.mentions import find_mentions
from scenecaps.models.captions.network import Sg2Caps
from scenecaps.models.captions.openings import left_out, opening
from scenecaps.models.captions.rules import Rules
from scenecaps.models.captions.search import beam_search
from scenecaps.models.captions.settings import CaptionSettings
from scenecaps.models.captions.stand_ins import StandIns, with_copies
from scenecaps.models.captions.vocabulary import UNKNOWN, sentence, with_article
from scenecaps.perception.labels import LabelVectors

NO_OBJECTS = "No objects were found."
MAX_LISTED = 5


class Captioner:
    def __init__(
        self, settings: CaptionSettings, network: Sg2Caps, fingerprint: str = "", *, neutral: bool = False
    ) -> None:
        self.settings = settings
        self.fingerprint = fingerprint
        self._network = network.eval()
        self._rows = LabelRows(settings)
        self._rules = Rules(settings, neutral=neutral)
        vectors = LabelVectors(settings.network.label_encoder, settings.labels, network.label_vectors)
        self._stand_ins = StandIns(settings, vectors)

    @classmethod
    def load(cls, folder: Path | None, device: torch.device, *, neutral: bool = False) -> "Captioner":
        stored = model_folder.read_own_or_shipped(folder, "captions", CaptionSettings)
        network = Sg2Caps(stored.settings)
        stored.load_into(network)
        return cls(stored.settings, network.to(device), stored.fingerprint, neutral=neutral)

    @property
    def vocabulary(self) -> dict[str, list[str]]:
        settings = self.settings
        places = [label for label in settings.objects if label in setting_nouns().kinds.values()]
        lists = {
            "objects": [label for label in settings.objects if label not in places],
            "predicates": settings.predicates,
            "attributes": settings.attributes,
            "setting": places,
        }
        return {role: sorted(label for label in labels if "<" not in label) for role, labels in lists.items()}

    def expect(self, predicates: set[str], attributes: set[str]) -> None:
        """Name the words that the other models can write."""
        self._stand_ins.expect("predicate", predicates)
        self._stand_ins.expect("attribute", attributes)

    def captions(
        self, graphs: Sequence[SceneGraph], grids: Sequence[Tensor | None], beam_size: int | None = None
    ) -> list[Caption]:
        """Only a model with the global feature takes the photos' `grids`."""
        limits = self.settings.assembly
        assembled = [assemble(graph, limits, grid) for graph, grid in zip(graphs, grids, strict=True)]
        captions = list(map(self._with_mentions, self.texts(assembled, beam_size), graphs))
        if not self.settings.search.openings:
            return captions
        return [self._insisting(*one, beam_size) for one in zip(captions, graphs, assembled, strict=True)]

    def _with_mentions(self, text: str, graph: SceneGraph) -> Caption:
        mentions = [] if text == NO_OBJECTS else find_mentions(text, graph, self._names(graph))
        return Caption(text=text, mentions=mentions)

    def _insisting(
        self, caption: Caption, graph: SceneGraph, assembled: CaptionGraph, beam_size: int | None
    ) -> Caption:
        """A second caption takes the place of the first if it leaves out less of what a person typed."""
        missing = list(left_out(graph, caption))
        if not missing:
            return caption
        known, copies = self._stand_ins.readable(assembled)
        words = opening(graph, missing[0], {label: stand_in for stand_in, label in copies.items()})
        if self._has_enough(known):
            words += self._decode([known], beam_size, words)[0][len(words) :]
        other = self._with_mentions(sentence([with_copies(" ".join(words), copies)]), graph)
        return other if len(list(left_out(graph, other))) < len(missing) else caption

    def _names(self, graph: SceneGraph) -> dict[int, list[str]]:
        limits = self.settings.assembly
        return {
            item.id: [plain_label(item.label or ""), caption_word(item.label, limits)]
            for item in by_prominence(graph)
        }

    def texts(self, assembled: Sequence[CaptionGraph], beam_size: int | None = None) -> list[str]:
        readable = [self._stand_ins.readable(graph) for graph in assembled]
        decoded = iter(self._decode([graph for graph, _ in readable if self._has_enough(graph)], beam_size))
        texts = []
        for graph, (known, copies) in zip(assembled, readable, strict=True):
            words = next(decoded) if self._has_enough(known) else []
            texts.append(sentence([with_copies(" ".join(words), copies)]) if words else _listing(graph))
        return texts

    def _has_enough(self, graph: CaptionGraph) -> bool:
        return bool(_objects(graph)) and len(graph.nodes) >= self.settings.search.min_nodes

    @torch.inference_mode()
    def _decode(
        self, graphs: Sequence[CaptionGraph], beam_size: int | None, start: Sequence[str] = ()
    ) -> list[list[str]]:
        if not graphs:
            return []
        batch = GraphBatch.of(graphs, self._rows).to(self._network.label_vectors.device)
        nodes, real = self._network.encoder(batch)
        search = self.settings.search
        search = search.model_copy(update={"beam_size": beam_size or search.beam_size})
        bias = self._rules.bias(graphs).to(nodes.device)
        forced = [self._rules.rows.get(word, UNKNOWN) for word in start]
        captions = beam_search(self._network.decoder, nodes, real, self._rules, bias, search, forced)
        return [[self.settings.words[word] for word in caption] for caption in captions]


def _objects(graph: CaptionGraph) -> list[Node]:
    return [node for node in graph.nodes if SETTING not in node.attributes]


def _listing(graph: CaptionGraph) -> str:
    """What can be said when the network has too little to read. It would invent a scene."""
    nodes = _objects(graph) or graph.nodes
    labels = list(dict.fromkeys(node.label for node in nodes if any(map(str.isalnum, node.label))))
    if not labels:
        return NO_OBJECTS
    *others, last = map(with_article, labels[:MAX_LISTED])
    return f"A picture of {', '.join(others)}{' and ' if others else ''}{last}."
