"""The caption metrics of a set of images, with bootstrap resamples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scenecaps.evaluation.metrics.chair import invented_kinds
from scenecaps.evaluation.metrics.cider import Frequencies
from scenecaps.evaluation.metrics.overlap import ORDERS, bleu, bleu_counts, rouge_l
from scenecaps.evaluation.metrics.resampling import Resampled
from scenecaps.evaluation.metrics.tokens import metric_tokens, metric_words
from scenecaps.language.finder import Nouns


@dataclass(frozen=True)
class CaptionedImage:
    caption: str
    references: Sequence[str]
    labels: Sequence[str] = ()  # of the true objects


class CaptionScores(Resampled):
    """Scores times 100. CHAIR needs `nouns`, and CIDEr's frequencies default to these images' own."""

    def __init__(
        self,
        images: Sequence[CaptionedImage],
        frequencies: Frequencies | None = None,
        nouns: Nouns | None = None,
    ) -> None:
        self.images = len(images)
        captions = [metric_words(image.caption) for image in images]
        references = [list(map(metric_words, image.references)) for image in images]
        pairs = list(zip(captions, references, strict=True))
        self.frequencies = frequencies or Frequencies.of(references)
        self.empty = [position for position, words in enumerate(captions) if not words]
        self.cider = np.array([self.frequencies.cider([words], true)[0] for words, true in pairs])
        self.rouge = np.array([_rouge_l(image) for image in images])
        self._bleu = np.array([bleu_counts(words, true) for words, true in pairs], dtype=np.float64)
        self.invented: Counter[str] = Counter()
        mentions = []
        for image in images if nouns else ():
            assert nouns
            false, named = invented_kinds(image.caption, image.labels, image.references, nouns)
            self.invented.update(false)
            mentions.append((bool(false), len(false), named))
        self._mentions = np.array(mentions, dtype=np.float64) if nouns else None

    def _scores(self, times: NDArray[np.float64]) -> dict[str, float]:
        scores = {f"BLEU-{n}": value for n, value in zip(ORDERS, bleu(times @ self._bleu), strict=True)}
        scores |= {"ROUGE-L": times @ self.rouge / self.images, "CIDEr": times @ self.cider / self.images}
        if self._mentions is not None:
            captions, false, named = times @ self._mentions
            scores |= {"CHAIRs": captions / self.images, "CHAIRi": false / max(named, 1)}
        return {name: 100 * float(value) for name, value in scores.items()}


def _rouge_l(image: CaptionedImage) -> float:
    return rouge_l(metric_tokens(image.caption), list(map(metric_tokens, image.references)))
