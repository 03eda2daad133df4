"""Which word may follow a partial caption, as a recipe's [search] has it.

Shapes: B graphs, N captions of T words so far, V words in the vocabulary.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from scenecaps.language.lexicon import lexicon
from scenecaps.models.captions.paper.assembly import CaptionGraph
from scenecaps.models.captions.paper.vocabulary import BOUNDARY, DANGLING, PLACEHOLDER, UNKNOWN, tokenize
from scenecaps.models.captions.settings import CaptionSettings

# These may come twice in a caption. Any other word comes once, which rules out "a toilet and a toilet".
REPEATABLE = DANGLING - {"next", "while", "that", "several", "many", "very"} | {"it", "her"}
MIN_WORDS = 2


class Rules:
    def __init__(self, settings: CaptionSettings, *, neutral: bool = False) -> None:
        closing, words, search = set(settings.closing_words), lexicon(), settings.search
        self._repeatable = torch.tensor([word in REPEATABLE for word in settings.words])
        self._closing = torch.tensor([word in closing for word in settings.words])
        self._search, self.rows = search, {word: row for row, word in enumerate(settings.words)}
        self._costs = torch.zeros(len(self.rows))  # of a word that the graph lacks
        self._rows_of_a_noun: dict[str, list[int]] = {}
        for word, row in self.rows.items():
            noun, category = words.noun(word), words.category(word)
            is_guess = words.is_sensitive(word.removesuffix("'s")) or (neutral and not words.is_neutral(word))
            if is_guess or word in (PLACEHOLDER, *search.only_from_graph):
                self._costs[row] = torch.inf
            elif noun and (category or "setting" in noun.flags):
                self._costs[row] = (
                    (torch.inf if search.grounded else 0) if category else search.setting_penalty
                )
                # People are seldom called "person", so that label allows any of their names.
                for label in {noun.word, *["person"] * (category == "person")}:
                    self._rows_of_a_noun.setdefault(label, []).append(row)

    def banned(self, captions: Tensor) -> Tensor:
        """The words that may not follow each of `captions`, [N, T], as rows filled up with <unk>."""
        unknown, last = captions.new_full((len(captions), 1), UNKNOWN), captions[:, -1:]
        boundary = torch.full_like(unknown, BOUNDARY)
        if not self._search.ban_repeats:
            return unknown if last.numel() else torch.cat([unknown, boundary], dim=1)
        self._repeatable, self._closing = self._repeatable.to(last.device), self._closing.to(last.device)
        banned = [unknown, last, captions.where(~self._repeatable[captions], unknown)]
        if captions.shape[1] < MIN_WORDS:
            return torch.cat([*banned, boundary], dim=1)
        # No three words come twice.
        same_start = (captions[:, :-2] == captions[:, -2:-1]) & (captions[:, 1:-1] == last)
        ending = unknown.where(self._closing[last], boundary)
        return torch.cat([*banned, captions[:, 2:].where(same_start, unknown), ending], dim=1)

    def bias(self, graphs: Sequence[CaptionGraph]) -> Tensor:
        """[B, V], added to the log probabilities: minus infinity where a graph gives no ground for a word."""
        bias = -self._costs.repeat(len(graphs), 1)
        for row, graph in zip(bias, graphs, strict=True):
            for noun in filter(None, (lexicon().noun(node.label) for node in graph.nodes)):
                row[self._rows_of_a_noun.get(noun.word, [])] = 0
            labels = [label for node in graph.nodes for label in (node.label, *node.attributes)]
            labels += [predicate for _, predicate, _ in graph.edges]
            for word in {
                word for label in labels if "<" not in label for word in tokenize(label)
            } & self.rows.keys():
                row[self.rows[word]] = 0.0 if word in REPEATABLE else self._search.coverage
        return bias
