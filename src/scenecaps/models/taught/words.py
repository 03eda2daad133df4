"""Taught words, as a model folder holds them, and where they hold in a photo."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np

from scenecaps.core.arrays import sigmoid
from scenecaps.core.errors import ModelError
from scenecaps.models import model_folder
from scenecaps.models.model_folder import Settings, has_part, taught_part
from scenecaps.models.taught import features
from scenecaps.models.taught.features import Ends, Looks, View, kind_of, rows_of, view_of

Kind = Literal["relation", "look", "name", "setting"]
ROWS_AT_ONCE = 4096


class Word(Settings):
    kind: Kind
    words: str
    views: list[View]  # the richest first
    is_shown: bool = True  # one with too few examples is only ranked, for benchmarks
    is_action: bool = False  # only people do it
    role: str | None = None
    usual_object: str | None = None  # the label of nearly all of a relation's objects
    shares_ends: bool = False  # whether one thing ever had this relation twice


class TaughtSettings(Settings):
    features: Literal[1] = features.VERSION
    words: list[Word]


class Classifier(NamedTuple):
    word: Word
    weights: np.ndarray  # [views, WIDTH + 1]. The last is the bias, less the threshold


class Found(NamedTuple):
    word: Word
    place: int  # among the candidates
    score: float  # a half at the word's threshold


@dataclass(frozen=True)
class TaughtWords:
    classifiers: Sequence[Classifier] = ()
    fingerprints: Sequence[str] = ()

    @classmethod
    def load(cls, folder: Path | None, parts: Iterable[str]) -> Self:
        names = [name for name in map(taught_part, parts) if folder and has_part(folder, name)]
        stored = [model_folder.read_part(folder, name, TaughtSettings) for name in names if folder]
        classifiers = []
        for part in stored:
            for number, word in enumerate(part.settings.words):
                weights = part.weights.get(str(number))
                if weights is None or weights.shape != (len(word.views), features.WIDTH + 1):
                    raise ModelError(f"{part.path}: its settings do not fit its weights (at {word.words!r})")
                classifiers.append(Classifier(word, weights))
        return cls(classifiers, [part.fingerprint for part in stored])

    def save(self, folder: Path, part: str) -> None:
        weights = {str(number): one.weights for number, one in enumerate(self.classifiers)}
        model_folder.save_weights(folder, taught_part(part), TaughtSettings(words=self.words), weights)

    def __bool__(self) -> bool:
        return bool(self.classifiers)

    @property
    def words(self) -> list[Word]:
        return [one.word for one in self.classifiers]

    @property
    def reads_photos(self) -> bool:
        return any(view.photo for word in self.words for view in word.views)

    def of_kind(self, kind: Kind) -> Self:
        return type(self)([one for one in self.classifiers if one.word.kind == kind])

    def scores(self, candidates: Sequence[Ends], looks: Looks | None) -> np.ndarray:
        """[candidates, words], each by the richest view that both have, and zero where there is none."""
        logits = np.full((len(candidates), len(self.classifiers)), -np.inf, np.float32)
        views = [view_of(ends, looks) for ends in candidates]
        for available in set(views):
            places = [place for place, view in enumerate(views) if view == available]
            chosen = [next(filter(available.allows, word.views), None) for word in self.words]
            for view in {one for one in chosen if one is not None}:
                columns = [column for column, one in enumerate(chosen) if one == view]
                own = (self.classifiers[column] for column in columns)
                weights = np.stack([one.weights[one.word.views.index(view)] for one in own], axis=1)
                for start in range(0, len(places), ROWS_AT_ONCE):
                    some = places[start : start + ROWS_AT_ONCE]
                    rows = rows_of(((candidates[place], looks) for place in some), view)
                    logits[np.ix_(some, columns)] = rows @ weights[:-1] + weights[-1]
        is_thing = [not ends or kind_of(ends[0].label) != "person" for ends in candidates]
        logits[np.ix_(is_thing, [word.is_action for word in self.words])] = -np.inf
        return sigmoid(logits)

    def found(self, kind: Kind, candidates: Sequence[Ends], looks: Looks | None) -> list[Found]:
        """What passes its threshold, the surest first."""
        if not (candidates and (own := self.of_kind(kind))):
            return []
        scores, words = own.scores(candidates, looks), own.words
        passed = np.argwhere(scores * [word.is_shown for word in words] > 0.5).tolist()
        passed.sort(key=lambda at: -scores[*at])
        return [Found(words[column], row, round(float(scores[row, column]), 3)) for row, column in passed]


def without_rivals(found: Iterable[Found], pairs: Sequence[Sequence[object]]) -> list[Found]:
    """One relation for two things. Of five people around a cake, one blows it out, if the examples say so."""
    kept: list[Found] = []
    taken: set[object] = set()
    for one in found:
        ends = pairs[one.place]
        needs = {frozenset(ends), *((one.word.words, end) for end in ends if not one.word.shares_ends)}
        if not needs & taken:
            kept.append(one)
            taken |= needs
    return kept
