"""From examples to each word's classifiers: which views it gets, and which negatives."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import permutations

import numpy as np

from scenecaps.core.progress import track
from scenecaps.language.lexicon import lexicon
from scenecaps.models.taught.features import LABEL, VIEWS, View, kind_of, label_vector, rows_of, view_of
from scenecaps.models.taught.words import Classifier, Kind, Word
from scenecaps.pretrained.text_tower import stored_vectors
from scenecaps.training.teaching.bank import shipped_bank
from scenecaps.training.teaching.fitting import FOLDS, NEVER_HELD_OUT, Fit, Rows, fit, joined
from scenecaps.training.teaching.lessons import Example

ENOUGH_PHOTOS = 3
# Of the bank's photos may get one of the words, and one word however many there are.
WRONG_SHARE, LEAST_WRONG_SHARE = 0.006, 0.001
SWAPS = 300  # of the examples, and again of the bank's rows
USUAL = 0.8


@dataclass
class Lesson:
    kind: Kind
    words: str
    is_action: bool
    examples: list[Example]
    fits: dict[View, Fit] = field(default_factory=dict)

    def photos(self, view: View = VIEWS[-1]) -> int:
        return len({one.photo for one in self.examples if view_of(one.ends, one.looks).allows(view)})

    def takes(self, view: View) -> bool:
        """A richer view is no better if most of the examples lack it."""
        if self.kind == "setting":
            is_telling = view == VIEWS[0]
        elif self.kind == "look" and not view.photo:
            is_telling = view.boxes and (self.is_action or not any(one.photo for one in self.fits))
        else:
            is_telling = view.photo or self.kind == "relation"
        return is_telling and 2 * self.photos(view) >= self.photos()

    @property
    def is_shown(self) -> bool:
        return any(self.photos(view) >= ENOUGH_PHOTOS and one.found for view, one in self.fits.items())

    def classifier(self) -> Classifier:
        labels = Counter(kind_of(end.label) for one in self.examples for end in one.ends[1:])
        usual = [label for label, count in labels.items() if label and count >= USUAL * len(self.examples)]
        distinct = {(one.photo, one.ends) for one in self.examples}
        uses = Counter((photo, end) for photo, ends in distinct for end in ends if end.box)
        word = Word(
            kind=self.kind,
            words=self.words,
            views=list(self.fits),
            is_shown=self.is_shown,
            is_action=self.is_action,
            role=Counter(one.said.given[self.words] for one in self.examples).most_common(1)[0][0],
            usual_object=usual[0] if usual and View(True, False) in self.fits else None,
            shares_ends=max(uses.values(), default=0) > 1,
        )
        return Classifier(word, np.stack([one.weights for one in self.fits.values()]))


def teach(examples: dict[Kind, list[Example]], *, are_actions: bool) -> list[Lesson]:
    lessons = [
        Lesson(kind, words, are_actions, [one for one in some if words in one.said.given])
        for kind, some in examples.items()
        for words in sorted({words for one in some for words in one.said.given})
    ]
    allowed = int(len(shipped_bank().photos) * max(WRONG_SHARE / max(len(lessons), 1), LEAST_WRONG_SHARE))
    for kind, view in track([(kind, view) for kind in examples for view in VIEWS], "Words"):
        if own := [one for one in lessons if one.kind == kind and one.takes(view)]:
            seen = [one for one in examples[kind] if view_of(one.ends, one.looks).allows(view)]
            values, bank = rows_of((one[:2] for one in seen), view), _bank_rows(len(seen[0].ends), view)
            for lesson in own:
                lesson.fits[view] = _fit(lesson, view, seen, values, bank, allowed)
    return lessons


def _bank_rows(ends: int, view: View) -> Rows:
    every = [
        (number, (some, photo.looks))
        for number, photo in enumerate(shipped_bank().photos)
        for some in permutations(photo.ends, ends)
    ]
    photos = np.array([number for number, _ in every])
    return Rows(rows_of((one for _, one in every), view), photos, photos % FOLDS)


def _fit(
    lesson: Lesson, view: View, seen: Sequence[Example], values: np.ndarray, bank: Rows, allowed: int
) -> Fit:
    is_given = np.array([lesson.words in one.said.given for one in seen])
    is_against = np.array([one.is_against(lesson.words) for one in seen])
    photos = np.array([one.photo for one in seen])
    with_word = list(dict.fromkeys(photos[is_given].tolist()))
    fold_of = {photo: at % FOLDS if with_word[1:] else NEVER_HELD_OUT for at, photo in enumerate(with_word)}
    folds = np.array([fold_of.get(photo, photo % FOLDS) for photo in photos.tolist()])
    positives, against = (Rows(values[some], photos[some], folds[some]) for some in (is_given, is_against))

    rng, ends = random.Random(0), len(seen[0].ends)
    # What a thing looks like holds whatever it is called, so a look's examples keep their labels.
    sources = [bank] if lesson.kind == "look" and view.photo else [bank, positives]
    swapped = joined(*(_swapped(rows, lesson, rng) for rows in sources))
    if view.photo and (ends == 1 or (ends and not view.boxes)):
        bank = joined(bank, _with_its_labels(bank, positives, ends))
    return fit(positives, against, swapped, bank, allowed)


@cache
def _nouns() -> list[str]:
    return [word for word in stored_vectors("labels") if lexicon().noun(word)]


def _swapped(rows: Rows, lesson: Lesson, rng: random.Random) -> Rows:
    """With one label swapped for any other, or else "an unusual label" is all that a word needs."""
    ends = len(lesson.examples[0].ends)
    places = rng.choices(range(len(rows.values)), k=SWAPS * bool(ends))
    values = rows.values[places]
    for end in range(ends):
        # A clarinet is no negative for what was taught on flutes.
        own = {kind_of(one.ends[end].label) for one in lesson.examples}
        kin = own | {lexicon().broader(label) for label in own} - {None}
        drawn = rng.sample(_nouns(), SWAPS)
        others = [word for word in drawn if kin.isdisjoint((kind_of(word), lexicon().broader(word)))] or drawn
        for row, word in zip(values[end::ends], others * SWAPS, strict=False):
            row[end * LABEL : (end + 1) * LABEL] = label_vector(word)
    return Rows(values, rows.photos[places], rows.folds[places])


def _with_its_labels(bank: Rows, positives: Rows, ends: int) -> Rows:
    """Each photo's main object, called as the examples are. Then the labels alone are not enough."""
    firsts = np.unique(bank.photos, return_index=True)[1]
    values = bank.values[firsts]
    values[:, : ends * LABEL] = positives.values[
        np.arange(len(firsts)) % len(positives.values), : ends * LABEL
    ]
    return Rows(values, bank.photos[firsts], bank.folds[firsts])
