"""Beam search, greedy search and sampling.

Shapes: B graphs, W captions in a beam, T words so far, V words in the vocabulary.
"""

import torch
from torch import Tensor

from scenecaps.models.captions.decoder import Decoder, Memory, State
from scenecaps.models.captions.paper.rules import Rules
from scenecaps.models.captions.paper.vocabulary import BOUNDARY
from scenecaps.models.captions.settings import Search


def beam_search(
    decoder: Decoder,
    nodes: Tensor,
    real: Tensor,
    rules: Rules,
    bias: Tensor,
    search: Search,
) -> list[list[int]]:
    """Each graph's best caption, as word numbers; it is empty if the rules allow none."""
    width, device = search.beam_size, nodes.device
    memory, state = decoder.start(nodes, real)
    numbers = torch.arange(len(nodes), device=device)  # of the graphs that are still searched
    totals = torch.zeros(len(nodes), 1, device=device)  # [B, W]; a beam starts with one empty caption
    captions = torch.full((len(nodes), 1), BOUNDARY, device=device)  # [B * W, 1 + T]
    finished: list[list[tuple[float, list[int]]]] = [[] for _ in nodes]
    # The best place to stop that the search passed, for a graph whose beam never chooses to end.
    passed: list[tuple[float, list[int]]] = [(-torch.inf, [])] * len(nodes)

    for length in range(search.max_words + 1):
        owners = numbers.repeat_interleave(totals.shape[1])
        scores, state = decoder.next_word(captions[:, -1], Memory(*(part[owners] for part in memory)), state)
        scores = scores.add_(bias[owners]).scatter_(1, rules.banned(captions[:, 1:]), -torch.inf)
        stops = (totals.flatten() + scores[:, BOUNDARY]).tolist()
        for number, stop, caption in zip(owners.tolist(), stops, captions[:, 1:].tolist(), strict=True):
            passed[number] = max(passed[number], (stop, caption), key=lambda end: end[0])

        # No caption can give a beam more than its own W best words.
        scores, words = scores.topk(min(width, scores.shape[1]), dim=1)
        candidates = (totals.view(-1, 1) + scores).view(len(numbers), -1)
        first_rows = torch.arange(len(numbers), device=device).unsqueeze(1) * totals.shape[1]
        totals, choices = candidates.topk(min(width, candidates.shape[1]), dim=1)  # [B, W]
        rows, words = first_rows + choices // scores.shape[1], words.view_as(candidates).gather(1, choices)
        ended = (words == BOUNDARY) & totals.isfinite()
        ends = (numbers.unsqueeze(1).expand_as(ended)[ended], totals[ended], captions[rows[ended], 1:])
        for number, total, caption in zip(*(part.tolist() for part in ends), strict=True):
            finished[number].append((total / (length + 1) ** search.length_penalty, caption))

        # A graph is done when its beam has given W captions.
        totals = totals.masked_fill(ended, -torch.inf)
        going = torch.tensor([len(finished[number]) < width for number in numbers.tolist()], device=device)
        going &= totals.isfinite().any(dim=1)
        if not going.any():
            break
        numbers, totals, rows = numbers[going], totals[going], rows[going].flatten()
        captions = torch.cat([captions[rows], words[going].view(-1, 1)], dim=1)
        state = State(*(part[rows] for part in state))
    return [max(found or [fallback])[1] for found, fallback in zip(finished, passed, strict=True)]


def sample_captions(
    decoder: Decoder,
    nodes: Tensor,
    real: Tensor,
    rules: Rules,
    bias: Tensor,
    max_words: int,
    temperature: float,
) -> tuple[Tensor, Tensor]:
    """A random caption for each graph, of the words that the search would allow; greedy at temperature 0.

    Returns:
        The words, [B, T], with -1 after a closing boundary, and the words that were allowed, [B, T, V].
    """
    memory, state = decoder.start(nodes, real)
    captions = torch.full((len(nodes), 1), BOUNDARY, device=nodes.device)
    ended = torch.zeros_like(captions[:, 0], dtype=torch.bool)
    grounded = bias.isfinite()
    drawn: list[Tensor] = []
    masks = []
    while len(drawn) <= max_words and not ended.all():
        log_probabilities, state = decoder.next_word(captions[:, -1], memory, state)
        allowed = grounded.scatter(1, rules.banned(captions[:, 1:]), False)
        allowed[:, BOUNDARY] |= ~allowed.any(dim=1)  # a tiny vocabulary can run out of words
        scores = log_probabilities.masked_fill_(~allowed, -torch.inf)
        words = _draw((scores / temperature).softmax(dim=1)) if temperature else scores.argmax(dim=1)
        drawn.append(words.masked_fill(ended, -1))
        masks.append(allowed)
        ended |= words == BOUNDARY
        captions = torch.cat([captions, words.unsqueeze(1)], dim=1)
    return torch.stack(drawn, dim=1), torch.stack(masks, dim=1)


def _draw(probabilities: Tensor) -> Tensor:
    """One random number a row, where torch.multinomial draws one for every word."""
    if probabilities.is_cuda:  # a GPU's running sum is not monotonic, so it could land on a banned word
        return probabilities.multinomial(1).squeeze(1)
    totals = probabilities.cumsum(dim=1)
    return torch.searchsorted(totals, (1 - torch.rand_like(totals[:, :1])) * totals[:, -1:]).squeeze(1)
