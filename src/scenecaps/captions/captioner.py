"""A trained SG2Caps, applied to scene graphs."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from scenecaps import model_folder
from scenecaps.captions.assembly import SETTING, CaptionGraph, Node, assemble, by_prominence, caption_word
from scenecaps.captions.batch import GraphBatch, LabelRows
from scenecaps.captions.mentions import find_mentions
from scenecaps.captions.network import Sg2Caps
from scenecaps.captions.rules import Rules
from scenecaps.captions.search import beam_search
from scenecaps.captions.settings import CaptionSettings
from scenecaps.captions.stand_ins import StandIns, with_copies
from scenecaps.captions.vocabulary import sentence
from scenecaps.graph import Caption, SceneGraph, plain_label
from scenecaps.names import setting_nouns, with_article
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
        texts = self.texts(assembled, beam_size)
        return [
            Caption(
                text=text,
                mentions=[] if text == NO_OBJECTS else find_mentions(text, graph, self._names(graph)),
            )
            for text, graph in zip(texts, graphs, strict=True)
        ]

    def _names(self, graph: SceneGraph) -> dict[int, list[str]]:
        limits = self.settings.assembly
        return {
            item.id: [plain_label(item.label or ""), caption_word(item.label, limits)]
            for item in by_prominence(graph)
        }

    def texts(self, assembled: Sequence[CaptionGraph], beam_size: int | None = None) -> list[str]:
        readable = [self._stand_ins.readable(graph) for graph in assembled]
        decoded = iter(self._decode([graph for graph, _ in readable if _objects(graph)], beam_size))
        texts = []
        for graph, (known, copies) in zip(assembled, readable, strict=True):
            words = next(decoded) if _objects(known) else []
            texts.append(sentence([with_copies(" ".join(words), copies)]) if words else _listing(graph))
        return texts

    @torch.inference_mode()
    def _decode(self, graphs: Sequence[CaptionGraph], beam_size: int | None) -> list[list[str]]:
        if not graphs:
            return []
        batch = GraphBatch.of(graphs, self._rows).to(self._network.label_vectors.device)
        nodes, real = self._network.encoder(batch)
        search = self.settings.search
        search = search.model_copy(update={"beam_size": beam_size or search.beam_size})
        bias = self._rules.bias(graphs).to(nodes.device)
        captions = beam_search(self._network.decoder, nodes, real, self._rules, bias, search)
        return [[self.settings.words[word] for word in caption] for caption in captions]


def _objects(graph: CaptionGraph) -> list[Node]:
    return [node for node in graph.nodes if SETTING not in node.attributes]


def _listing(graph: CaptionGraph) -> str:
    """What can be said when the network has nothing to read. It would invent a scene."""
    nodes = _objects(graph) or graph.nodes
    labels = list(dict.fromkeys(node.label for node in nodes if any(map(str.isalnum, node.label))))
    if not labels:
        return NO_OBJECTS
    *others, last = map(with_article, labels[:MAX_LISTED])
    return f"A picture of {', '.join(others)}{' and ' if others else ''}{last}."
