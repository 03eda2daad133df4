"""Beam search; a beam of one is greedy search. Every caption is finished, and none loops.

Shapes: B graphs, W captions in a beam, V words.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from scenecaps.captions.decoder import Decoder, Memory, State
from scenecaps.captions.settings import CaptionSettings
from scenecaps.captions.vocabulary import BOUNDARY, DANGLING, UNKNOWN

# These may come twice in a caption. Any other word comes once, which rules out "a toilet and a toilet".
REPEATABLE = DANGLING - {"next", "while", "that", "several", "many", "very"} | {"it", "her"}
MIN_WORDS = 2


class Rules:
    """Which word may follow a partial caption."""

    def __init__(self, settings: CaptionSettings) -> None:
        self._repeatable = {number for number, word in enumerate(settings.words) if word in REPEATABLE}
        closing = set(settings.closing_words)
        self._closing = {number for number, word in enumerate(settings.words) if word in closing}

    def may_end(self, caption: Sequence[int]) -> bool:
        return len(caption) >= MIN_WORDS and caption[-1] in self._closing

    def banned(self, caption: Sequence[int]) -> list[int]:
        banned = [UNKNOWN, *caption[-1:], *(word for word in caption if word not in self._repeatable)]
        # No three words come twice.
        banned += [caption[end] for end in range(2, len(caption)) if caption[end - 2 : end] == caption[-2:]]
        return banned if self.may_end(caption) else [*banned, BOUNDARY]


def beam_search(
    decoder: Decoder,
    nodes: Tensor,
    real: Tensor,
    rules: Rules,
    width: int,
    max_words: int,
    length_penalty: float,
    forbidden: Tensor | None = None,
) -> list[list[int]]:
    """Each graph's best caption as word numbers; it is empty if the rules allow none.

    `forbidden`, [B, V], marks the words that each graph's caption may not use.
    """
    graphs, device = len(nodes), nodes.device
    memory, state = decoder.start(nodes, real)
    memory = Memory(*(part.repeat_interleave(width, dim=0) for part in memory))
    state = State(*(part.repeat_interleave(width, dim=0) for part in state))
    captions: list[list[int]] = [[] for _ in range(graphs * width)]
    totals = torch.full((graphs, width), -torch.inf, device=device)
    totals[:, 0] = 0
    words = torch.full((graphs * width,), BOUNDARY, device=device)
    first_rows = torch.arange(graphs, device=device).unsqueeze(1) * width
    finished: list[list[tuple[float, list[int]]]] = [[] for _ in range(graphs)]
    # The best place to stop that the search passed, for a graph whose beam never chooses to end.
    passed: list[tuple[float, list[int]]] = [(-torch.inf, [])] * graphs

    for length in range(max_words + 1):
        log_probabilities, state = decoder.next_word(words, memory, state)
        scores = totals.view(-1, 1) + log_probabilities  # [B * W, V]
        if forbidden is not None:
            scores.masked_fill_(forbidden.repeat_interleave(width, dim=0), -torch.inf)
        bans = [(row, word) for row, caption in enumerate(captions) for word in rules.banned(caption)]
        scores[*torch.tensor(bans, device=device).T] = -torch.inf
        for row, score in enumerate(scores[:, BOUNDARY].tolist()):
            passed[row // width] = max(passed[row // width], (score, captions[row]), key=lambda end: end[0])

        totals, choices = scores.view(graphs, -1).topk(width, dim=1)  # [B, W]
        rows, words = (
            (first_rows + choices // scores.shape[1]).flatten(),
            (choices % scores.shape[1]).flatten(),
        )
        captions = [[*captions[row], word] for row, word in zip(rows.tolist(), words.tolist(), strict=True)]
        ended = (words == BOUNDARY).view(graphs, width) & totals.isfinite()
        for graph, slot in ended.nonzero().tolist():
            rank = totals[graph, slot].item() / (length + 1) ** length_penalty
            finished[graph].append((rank, captions[graph * width + slot][:-1]))
        # A graph is done when its beam has given W captions.
        done = torch.tensor([len(found) >= width for found in finished], device=device)
        totals = totals.masked_fill(ended | done.unsqueeze(1), -torch.inf)
        if not totals.isfinite().any():
            break
        state = State(*(part[rows] for part in state))
    return [max(found or [fallback])[1] for found, fallback in zip(finished, passed, strict=True)]
