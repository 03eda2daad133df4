"""A trained SG2Caps, applied to scene graphs."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor

from scenecaps import model_folder
from scenecaps.captions.assembly import AND, COUNTS, CaptionGraph, Node, assemble, by_prominence, caption_word
from scenecaps.captions.batch import GraphBatch, LabelRows
from scenecaps.captions.mentions import find_mentions
from scenecaps.captions.network import Sg2Caps
from scenecaps.captions.rules import Rules
from scenecaps.captions.search import beam_search
from scenecaps.captions.settings import CaptionSettings
from scenecaps.captions.vocabulary import sentence
from scenecaps.graph import Caption, SceneGraph, plain_label
from scenecaps.perception.labels import LabelVectors

logger = logging.getLogger(__name__)

NO_OBJECTS = "No objects were found."
# A known label stands in for a new one only if their vectors' cosine reaches this.
MIN_LIKENESS = 0.5
MAX_LISTED = 5


class Captioner:
    def __init__(self, settings: CaptionSettings, network: Sg2Caps, fingerprint: str = "") -> None:
        self.settings = settings
        self.fingerprint = fingerprint
        self._network = network.eval()
        self._rows = LabelRows(settings)
        self._rules = Rules(settings)
        self._vectors = LabelVectors(settings.network.label_encoder, settings.labels, network.label_vectors)
        self._known = {
            "object": settings.objects,
            "predicate": [label for label in settings.predicates if label != AND],
            "attribute": [label for label in settings.attributes if label not in COUNTS],
        }
        self._readings: dict[tuple[str, str], str | None] = {("attribute", count): count for count in COUNTS}
        self._readings["predicate", AND] = AND
        self._warned: set[tuple[str, str]] = set()

    @classmethod
    def load(cls, folder: Path | None, device: torch.device) -> "Captioner":
        stored = model_folder.read_own_or_shipped(folder, "captions", CaptionSettings)
        network = Sg2Caps(stored.settings)
        stored.load_into(network)
        return cls(stored.settings, network.to(device), stored.fingerprint)

    def expect(self, predicates: set[str], attributes: set[str]) -> None:
        """Read the other models' rare words without the text model, which takes seconds to load."""
        for role, labels in (("predicate", predicates), ("attribute", attributes)):
            known = set(self._known[role])
            for label in labels - known:
                rest = label.partition(" ")[2]  # "sitting behind" as "behind"
                self._readings[role, label] = rest if rest in known else None

    def captions(
        self, graphs: Sequence[SceneGraph], grids: Sequence[Tensor | None], beam_size: int | None = None
    ) -> list[Caption]:
        """Only a model with the global feature takes the photos' `grids`."""
        limits = self.settings.assembly
        assembled = [assemble(graph, limits, grid) for graph, grid in zip(graphs, grids, strict=True)]
        texts = self.texts(assembled, beam_size)
        for graph in graphs:
            self._warn_of_new_labels(graph)
        return [
            Caption(
                text=text,
                mentions=[] if text == NO_OBJECTS else find_mentions(text, graph, self._names(graph)),
            )
            for text, graph in zip(texts, graphs, strict=True)
        ]

    def _names(self, graph: SceneGraph) -> dict[int, list[str]]:
        names = {}
        for item in by_prominence(graph):
            word = caption_word(item.label, self.settings.assembly)
            names[item.id] = [
                plain_label(item.label or ""),
                word,
                self._readings.get(("object", word)) or word,
            ]
        return names

    def texts(self, assembled: Sequence[CaptionGraph], beam_size: int | None = None) -> list[str]:
        readable = [self._in_known_labels(graph) for graph in assembled]
        stated = [graph for graph, known in zip(assembled, readable, strict=True) if known.nodes]
        decoded = iter(self._decode([graph for graph in readable if graph.nodes], stated, beam_size))
        return [
            (next(decoded) if known.nodes else None) or _listing(graph)
            for graph, known in zip(assembled, readable, strict=True)
        ]

    @torch.inference_mode()
    def _decode(
        self, graphs: Sequence[CaptionGraph], stated: Sequence[CaptionGraph], beam_size: int | None
    ) -> list[str | None]:
        if not graphs:
            return []
        search = self.settings.search
        batch = GraphBatch.of(graphs, self._rows).to(self._network.label_vectors.device)
        nodes, real = self._network.encoder(batch)
        search = search.model_copy(update={"beam_size": beam_size or search.beam_size})
        bias = self._rules.bias(stated).to(nodes.device)
        captions = beam_search(self._network.decoder, nodes, real, self._rules, bias, search)
        return [
            sentence([self.settings.words[word] for word in caption]) if caption else None
            for caption in captions
        ]

    def _in_known_labels(self, graph: CaptionGraph) -> CaptionGraph:
        """Swap each new label for a known one that means much the same, or else leave its part out."""
        positions: dict[int, int] = {}
        nodes: list[Node] = []
        for position, node in enumerate(graph.nodes):
            if label := self._read("object", node.label):
                positions[position] = len(nodes)
                attributes = (self._read("attribute", attribute) for attribute in node.attributes)
                nodes.append(replace(node, label=label, attributes=tuple(filter(None, attributes))))
        edges = tuple(
            (positions[subject], known, positions[object_])
            for subject, predicate, object_ in graph.edges
            if subject in positions and object_ in positions and (known := self._read("predicate", predicate))
        )
        return CaptionGraph(tuple(nodes), edges, graph.summary)

    def _warn_of_new_labels(self, graph: SceneGraph) -> None:
        """Once a label, and not for a predicate or attribute that a model chose: nobody can act on that."""
        labels = [
            *(("object", item.label) for item in graph.objects if item.label),
            *(
                ("attribute", tag.label)
                for item in graph.objects
                for tag in item.attributes
                if tag.score is None
            ),
            *(("predicate", edge.predicate) for edge in graph.relations if edge.source is None),
        ]
        for role, label in ((role, plain_label(label)) for role, label in labels):
            reading = self._readings.get((role, label), label)
            if reading != label and (role, label) not in self._warned:
                self._warned.add((role, label))
                outcome = f"reads it as {reading!r}" if reading else "leaves it out"
                logger.warning("the captioner does not know the %s %r, and %s", role, label, outcome)

    def _read(self, role: str, label: str) -> str | None:
        if (role, label) not in self._readings:
            known = self._known[role]
            reading = label if label in known else None
            if reading is None:
                nearest, likeness = self._vectors.nearest(label, known) if known else (None, 0.0)
                reading = nearest if likeness >= MIN_LIKENESS else None
            self._readings[role, label] = reading
        return self._readings[role, label]


def _listing(graph: CaptionGraph) -> str:
    """What can be said when the network has nothing to read. It would invent a scene."""
    labels = list(dict.fromkeys(node.label for node in graph.nodes if any(map(str.isalnum, node.label))))
    if not labels:
        return NO_OBJECTS
    *others, last = (f"{'an' if label[0] in 'aeiou' else 'a'} {label}" for label in labels[:MAX_LISTED])
    return f"A picture of {', '.join(others)}{' and ' if others else ''}{last}."
