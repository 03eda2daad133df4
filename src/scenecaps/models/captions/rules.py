"""Which word may follow a partial caption, so that every caption is finished and none loops.

Shapes: B graphs, N captions of T words so far, V words in the vocabulary.
"""

from collections.abc import Iterable, Sequence
from itertools import permutations

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from scenecaps.language.lexicon import lexicon
from scenecaps.models.captions.assembly import COPIED, CaptionGraph
from scenecaps.models.captions.grounding import grounded_words, object_words, setting_words, split_names
from scenecaps.models.captions.settings import CaptionSettings
from scenecaps.models.captions.vocabulary import (
    BOUNDARY,
    DANGLING,
    PLACEHOLDER,
    UNKNOWN,
    synonym_groups,
    tokenize,
)

# These may come twice in a caption. Any other word comes once, which rules out "a toilet and a toilet".
REPEATABLE = DANGLING - {"next", "while", "that", "several", "many", "very"} | {"it", "her"}
MIN_WORDS = 2
COPY_BONUS = 2.0  # whoever typed a new label wants to see it


class Rules:
    def __init__(self, settings: CaptionSettings, *, neutral: bool = False) -> None:
        closing = set(settings.closing_words)
        self._repeatable = torch.tensor([word in REPEATABLE for word in settings.words])
        self._closing = torch.tensor([word in closing for word in settings.words])
        self._search, self.rows = settings.search, {word: row for row, word in enumerate(settings.words)}
        # Only a label that has the very word lifts these.
        self._forbidden = set(self._search.only_from_graph) | {
            word
            for word in settings.words
            if lexicon().is_sensitive(word.removesuffix("'s")) or (neutral and not lexicon().is_neutral(word))
        }
        needs_ground = {*self._forbidden, PLACEHOLDER}
        needs_ground |= object_words() if self._search.grounded else set()
        costs = dict.fromkeys(setting_words(), self._search.setting_penalty)
        costs |= dict.fromkeys(needs_ground, torch.inf)
        self._ungrounded = -torch.tensor([costs.get(word, 0.0) for word in settings.words])
        # "A tv and a television" is a stutter too.
        synonyms = (pair for group in synonym_groups().values() for pair in permutations(group, 2))
        self._not_later = self._table(synonyms if self._search.grounded else ())
        self._not_next = self._table(split_names() if self._search.grounded else ())

    def _table(self, pairs: Iterable[Sequence[str]]) -> Tensor:
        """For each word, the second words of its pairs, filled up with <unk>: [V, most of a word]."""
        rows = [[UNKNOWN] for _ in self.rows]
        for first, second in pairs:
            if first in self.rows and second in self.rows:
                rows[self.rows[first]].append(self.rows[second])
        return pad_sequence(list(map(torch.tensor, rows)), True, UNKNOWN)

    def banned(self, captions: Tensor) -> Tensor:
        """The words that may not follow each of `captions`, [N, T], as rows filled up with <unk>."""
        unknown = captions.new_full((len(captions), 1), UNKNOWN)
        self._repeatable, self._closing, self._not_later, self._not_next = (
            table.to(unknown.device)
            for table in (self._repeatable, self._closing, self._not_later, self._not_next)
        )
        last = captions[:, -1:]
        if not self._search.ban_repeats:
            return torch.cat(
                [unknown, torch.full_like(unknown, UNKNOWN if last.numel() else BOUNDARY)], dim=1
            )
        banned = [unknown, last, captions.where(~self._repeatable[captions], unknown)]
        # A synonym may come at once, as in "laptop computer".
        banned += [self._not_later[captions[:, :-1]].flatten(1), self._not_next[last].flatten(1)]
        if captions.shape[1] < MIN_WORDS:
            return torch.cat([*banned, torch.full_like(unknown, BOUNDARY)], dim=1)
        # No three words come twice.
        same_start = (captions[:, :-2] == captions[:, -2:-1]) & (captions[:, 1:-1] == last)
        ending = unknown.where(self._closing[last], BOUNDARY)
        return torch.cat([*banned, captions[:, 2:].where(same_start, unknown), ending], dim=1)

    def bias(self, graphs: Sequence[CaptionGraph]) -> Tensor:
        """[B, V], added to the log probabilities: minus infinity where a graph gives no ground for a word."""
        places, values = [], []
        for row, graph in enumerate(graphs):
            labels = " ".join(
                label for node in graph.nodes for label in (node.label, *node.attributes) if "<" not in label
            )
            stated = set(tokenize(" ".join([labels, *(predicate for _, predicate, _ in graph.edges)])))
            stated.update(node.label for node in graph.nodes if node.label == PLACEHOLDER)
            words = dict.fromkeys(grounded_words(graph) - self._forbidden, 0.0)
            words |= {word: 0.0 if word in REPEATABLE else self._search.coverage for word in stated}
            for node in (node for node in graph.nodes if COPIED in node.attributes):
                words[node.label.rpartition(" ")[2]] = COPY_BONUS
            for word in words.keys() & self.rows.keys():
                places.append(row * len(self.rows) + self.rows[word])
                values.append(words[word])
        bias = self._ungrounded.repeat(len(graphs))
        bias[torch.tensor(places, dtype=torch.long)] = torch.tensor(values)
        return bias.view(len(graphs), -1)
