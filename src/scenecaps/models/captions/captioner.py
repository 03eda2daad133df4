"""From scene graphs to captions: by a trained network, or else by rules."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from scenecaps.core.graph import Caption, Detail, SceneGraph, Tag
from scenecaps.language.lexicon import lexicon
from scenecaps.models import model_folder
from scenecaps.models.captions.content import readable
from scenecaps.models.captions.copying import CopyingWriter
from scenecaps.models.captions.edits import Edits
from scenecaps.models.captions.parts import Facts
from scenecaps.models.captions.settings import CaptionSettings
from scenecaps.models.captions.suggestions import suggested
from scenecaps.models.captions.telling import in_brief, in_full
from scenecaps.models.captions.word_writer import WordWriter
from scenecaps.models.runtimes import load_network
from scenecaps.pretrained.devices import Device

GRAPHS_AT_ONCE = 64


def _with_kind_as_setting(graph: SceneGraph) -> SceneGraph:
    """Without its score, so that "a drawing of" is always told."""
    return (
        graph.model_copy(update={"setting": [*graph.setting, Tag(label=graph.kind.label)]})
        if graph.kind
        else graph
    )


class Captioner:
    SETTINGS, MODULE = CaptionSettings, "captions.network.Sg2Caps"

    def __init__(
        self, settings: CaptionSettings, writer: CopyingWriter | WordWriter, fingerprint: str = ""
    ) -> None:
        self.settings, self.writer, self.fingerprint = settings, writer, fingerprint

    @staticmethod
    def methods(settings: CaptionSettings) -> list[str]:
        return ["encode", "step"]

    @classmethod
    def load(cls, folder: Path | None, device: Device, *, neutral: bool = False) -> "Captioner":
        stored = model_folder.read_own_or_shipped(folder, "captions", CaptionSettings)
        settings = stored.settings
        network = load_network(stored, device, cls.methods(settings), cls.MODULE)
        if settings.network.copy_head:
            return cls(settings, CopyingWriter(settings, network), stored.fingerprint)
        return cls(settings, WordWriter(settings, network, neutral=neutral), stored.fingerprint)

    @property
    def vocabulary(self) -> dict[str, list[str]]:
        settings, known = self.settings, {entry.word for entry in lexicon().flagged("setting")}
        objects = suggested("objects", settings.objects)
        return {
            "objects": [label for label in objects if label not in known],
            "predicates": suggested("predicates", settings.predicates),
            "attributes": suggested("attributes", settings.attributes),
            "setting": [label for label in objects if label in known],
        }

    def captions(
        self,
        graphs: Sequence[SceneGraph],
        grids: Sequence[np.ndarray | None] | None = None,
        beam_size: int | None = None,
        detail: Detail = "brief",
    ) -> list[Caption]:
        """Only a model with the global feature takes the photos' `grids`."""
        captions = self._captions(list(map(_with_kind_as_setting, graphs)), grids, beam_size, detail)
        for graph, caption in zip(graphs, captions, strict=True):
            for one in (one for one in caption.told or () if one.setting == len(graph.setting)):
                one.setting, one.kind, one.score = None, True, graph.kind.score if graph.kind else None
        return captions

    def _captions(
        self,
        graphs: Sequence[SceneGraph],
        grids: Sequence[np.ndarray | None] | None,
        beam_size: int | None,
        detail: Detail,
    ) -> list[Caption]:
        read = [(facts, Edits(facts)) for facts in map(Facts, graphs)]
        if detail == "full":
            return [
                in_full(facts, edits.facts).model_copy(update={"brief": edits.brief}) for facts, edits in read
            ]
        grids, width = grids or [None] * len(graphs), beam_size or self.settings.search.beam_size
        batches = (slice(start, start + GRAPHS_AT_ONCE) for start in range(0, len(graphs), GRAPHS_AT_ONCE))
        found = (
            caption for some in batches for caption in self.writer.captions(read[some], grids[some], width)
        )
        return [
            caption or in_brief(facts, readable(facts, self.settings.assembly), edits.facts)
            for caption, (facts, edits) in zip(found, read, strict=True)
        ]
