"""Beam search, greedy search and sampling. A search's caption is finished, and none loops.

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

    def bans(self, captions: Sequence[Sequence[int]]) -> Tensor:
        """[2, bans]: a caption's row, and a word that may not follow it."""
        return torch.tensor(
            [(row, word) for row, caption in enumerate(captions) for word in self.banned(caption)]
        ).T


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
        scores[*rules.bans(captions).to(device)] = -torch.inf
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


def sample_captions(
    decoder: Decoder, nodes: Tensor, real: Tensor, rules: Rules, max_words: int, *, greedy: bool = False
) -> tuple[Tensor, Tensor]:
    """A random caption for each graph, under the rules of the search.

    Returns:
        The words, [B, T], with -1 after a closing boundary, and the words that were allowed, [B, T, V].
    """
    memory, state = decoder.start(nodes, real)
    words = torch.full((len(nodes),), BOUNDARY, device=nodes.device)
    ended = torch.zeros_like(words, dtype=torch.bool)
    captions: list[list[int]] = [[] for _ in nodes]
    drawn: list[Tensor] = []
    masks = []
    while len(drawn) <= max_words and not ended.all():
        log_probabilities, state = decoder.next_word(words, memory, state)
        allowed = torch.ones_like(log_probabilities, dtype=torch.bool)
        allowed[*rules.bans(captions).to(nodes.device)] = False
        allowed[:, BOUNDARY] |= ~allowed.any(dim=1)  # a tiny vocabulary can run out of words
        probabilities = log_probabilities.masked_fill(~allowed, -torch.inf).softmax(dim=1)
        words = probabilities.argmax(dim=1) if greedy else _draw(probabilities)
        drawn.append(words.masked_fill(ended, -1))
        masks.append(allowed)
        ended |= words == BOUNDARY
        for caption, word in zip(captions, words.tolist(), strict=True):
            caption.append(word)
    return torch.stack(drawn, dim=1), torch.stack(masks, dim=1)


def _draw(probabilities: Tensor) -> Tensor:
    """One random number a row, where torch.multinomial draws one for every word."""
    totals = probabilities.cumsum(dim=1)
    return torch.searchsorted(totals, (1 - torch.rand_like(totals[:, :1])) * totals[:, -1:]).squeeze(1)
