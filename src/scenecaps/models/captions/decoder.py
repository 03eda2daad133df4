"""The two-LSTM attention decoder (SG2Caps, section 3.3).

Shapes: B captions, M nodes, width D, attention width H.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn


class Memory(NamedTuple):
    """What the decoder reads of a graph; it is the same for every word."""

    nodes: Tensor  # [B, M, D]
    keys: Tensor  # [B, M, H]
    real: Tensor  # [B, M]
    graph_gates: Tensor  # [B, 4D]: the mean node's part of the attention LSTM's gates


class State(NamedTuple):
    attention_hidden: Tensor  # all [B, D]
    attention_cell: Tensor
    language_hidden: Tensor
    language_cell: Tensor


def lstm_update(gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    """An LSTM's new hidden state and cell, from its four gates before activation."""
    write, keep, candidate, show = gates.float().chunk(4, dim=1)
    cell = keep.sigmoid() * cell + write.sigmoid() * candidate.tanh()
    return show.sigmoid() * cell.tanh(), cell


class Decoder(nn.Module):
    def __init__(self, words: int, width: int, attention_width: int, dropout: float) -> None:
        super().__init__()
        self.embed_word = nn.Sequential(nn.Embedding(words, width), nn.ReLU(), nn.Dropout(dropout))
        # Two of Eq. 5's three inputs do not depend on the state, so they are projected outside the loop.
        self.gates_from_graph = nn.Linear(width, 4 * width)
        self.gates_from_word = nn.Linear(width, 4 * width, bias=False)
        self.gates_from_state = nn.Linear(2 * width, 4 * width, bias=False)
        self.key = nn.Linear(width, attention_width)
        self.query = nn.Linear(width, attention_width, bias=False)
        self.energy = nn.Linear(attention_width, 1, bias=False)
        self.language_gates = nn.Linear(3 * width, 4 * width)
        self.output = nn.Sequential(nn.Dropout(dropout), nn.Linear(width, words))

    def memory(self, nodes: Tensor, real: Tensor) -> Memory:
        mean = nodes.sum(dim=1) / real.sum(dim=1, keepdim=True)
        return Memory(nodes, self.key(nodes), real, self.gates_from_graph(mean))

    def step(self, word_gates: Tensor, memory: Memory, state: State) -> State:
        previous = torch.cat([state.language_hidden, state.attention_hidden], dim=1)
        gates = memory.graph_gates + word_gates + self.gates_from_state(previous)
        hidden, cell = lstm_update(gates, state.attention_cell)
        energies = self.energy((memory.keys + self.query(hidden).unsqueeze(1)).tanh()).squeeze(2)  # Eq. 6
        weights = energies.float().masked_fill(~memory.real, -torch.inf).softmax(dim=1)  # [B, M]
        attended = (weights.unsqueeze(2) * memory.nodes).sum(dim=1)  # Eq. 7
        gates = self.language_gates(torch.cat([hidden, attended, state.language_hidden], dim=1))
        return State(hidden, cell, *lstm_update(gates, state.language_cell))
