"""Which word may follow a partial caption, so that every caption is finished and none loops.

Shapes: B graphs, N captions of T words so far, V words in the vocabulary.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from scenecaps.captions.assembly import CaptionGraph
from scenecaps.captions.settings import CaptionSettings
from scenecaps.captions.vocabulary import BOUNDARY, DANGLING, UNKNOWN, tokenize

# These may come twice in a caption. Any other word comes once, which rules out "a toilet and a toilet".
REPEATABLE = DANGLING - {"next", "while", "that", "several", "many", "very"} | {"it", "her"}
MIN_WORDS = 2


class Rules:
    def __init__(self, settings: CaptionSettings) -> None:
        closing = set(settings.closing_words)
        self._repeatable = torch.tensor([word in REPEATABLE for word in settings.words])
        self._closing = torch.tensor([word in closing for word in settings.words])
        needs_ground = set(settings.search.only_from_graph)
        self._needs_ground = {word: row for row, word in enumerate(settings.words) if word in needs_ground}

    def banned(self, captions: Tensor) -> Tensor:
        """The words that may not follow each of `captions`, [N, T], as rows filled up with <unk>."""
        unknown = captions.new_full((len(captions), 1), UNKNOWN)
        self._repeatable, self._closing = (
            self._repeatable.to(unknown.device),
            self._closing.to(unknown.device),
        )
        last = captions[:, -1:]
        banned = [unknown, last, captions.where(~self._repeatable[captions], unknown)]
        if captions.shape[1] < MIN_WORDS:
            return torch.cat([*banned, torch.full_like(unknown, BOUNDARY)], dim=1)
        # No three words come twice.
        same_start = (captions[:, :-2] == captions[:, -2:-1]) & (captions[:, 1:-1] == last)
        ending = unknown.where(self._closing[last], BOUNDARY)
        return torch.cat([*banned, captions[:, 2:].where(same_start, unknown), ending], dim=1)

    def bias(self, graphs: Sequence[CaptionGraph]) -> Tensor:
        """[B, V], added to the log probabilities: minus infinity where a graph gives no ground for a word."""
        bias = torch.zeros(len(graphs), len(self._closing))
        for row, graph in zip(bias, graphs, strict=True):
            labels = (label for node in graph.nodes for label in (node.label, *node.attributes))
            stated = set(tokenize(" ".join(labels)))
            row[[number for word, number in self._needs_ground.items() if word not in stated]] = -torch.inf
        return bias
