"""Which word of a vocabulary may follow a partial caption, as a recipe's [search] has it."""

import numpy as np

from scenecaps.language.lexicon import lexicon
from scenecaps.models.captions.assembly import CaptionGraph
from scenecaps.models.captions.search import END, Plan
from scenecaps.models.captions.settings import CaptionSettings
from scenecaps.models.captions.vocabulary import DANGLING, PLACEHOLDER, UNKNOWN, tokenize

# These may come twice in a caption. Any other word comes once, which rules out "a toilet and a toilet".
REPEATABLE = DANGLING - {"next", "while", "that", "several", "many", "very"} | {"it", "her"}
MIN_WORDS = 2


class WordRules:
    """The search's state is the caption so far."""

    def __init__(self, settings: CaptionSettings, *, neutral: bool = False) -> None:
        closing, words, search = set(settings.closing_words), lexicon(), settings.search
        self._repeatable = [word in REPEATABLE for word in settings.words]
        self._closing = [word in closing for word in settings.words]
        self._search, self.rows = search, {word: row for row, word in enumerate(settings.words)}
        self._costs = np.zeros(len(self.rows), np.float32)  # of a word that the graph lacks
        self._rows_of_a_noun: dict[str, list[int]] = {}
        for word, row in self.rows.items():
            noun, category = words.noun(word), words.category(word)
            is_guess = words.is_sensitive(word.removesuffix("'s")) or (neutral and not words.is_neutral(word))
            if is_guess or word in (PLACEHOLDER, *search.only_from_graph):
                self._costs[row] = np.inf
            elif noun and (category or "setting" in noun.flags):
                self._costs[row] = (np.inf if search.grounded else 0) if category else search.setting_penalty
                # People are seldom called "person", so that label allows any of their names.
                for label in {noun.word, *["person"] * (category == "person")}:
                    self._rows_of_a_noun.setdefault(label, []).append(row)

    def allowed(self, caption: Plan) -> np.ndarray:
        free = np.ones(len(self.rows), bool)
        free[UNKNOWN], free[END] = False, bool(caption)
        if caption and self._search.ban_repeats:
            free[[caption[-1], *(word for word in caption if not self._repeatable[word])]] = False
            # No three words come twice.
            free[[word for at, word in enumerate(caption[2:]) if caption[at : at + 2] == caption[-2:]]] = (
                False
            )
            free[END] = len(caption) >= MIN_WORDS and self._closing[caption[-1]]
        return np.flatnonzero(free)

    def after(self, caption: Plan, word: int) -> Plan:
        return *caption, word

    def bias(self, graph: CaptionGraph) -> np.ndarray:
        """Added to the words' log probabilities: minus infinity where the graph gives no ground for one."""
        bias = -self._costs
        for noun in filter(None, (lexicon().noun(node.label) for node in graph.nodes)):
            bias[self._rows_of_a_noun.get(noun.word, [])] = 0
        labels = [label for node in graph.nodes for label in (node.label, *node.attributes)]
        labels += [predicate for _, predicate, _ in graph.edges]
        own = {word for label in labels if "<" not in label for word in tokenize(label)}
        for word in own & self.rows.keys():
            bias[self.rows[word]] = 0.0 if word in REPEATABLE else self._search.coverage
        return bias
