"""What a user can choose anew for each photo."""

from collections.abc import Iterable
from typing import NamedTuple, Self, get_args

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import Detail
from scenecaps.perception.witnesses.words import checked_words


class Choices(NamedTuple):
    detail: Detail = "brief"
    words: tuple[str, ...] = ()
    min_score: float = 0.0

    def changed(
        self, detail: Detail | None = None, words: Iterable[str] = (), min_score: float | None = None
    ) -> Self:
        """With those that are given, checked. Words are added."""
        if detail is not None and detail not in get_args(Detail):
            raise ScenecapsError(f"the detail is {' or '.join(get_args(Detail))}, not {detail!r}")
        if min_score is not None and not 0 <= min_score <= 1:
            raise ScenecapsError(f"the least score is from 0 to 1, not {min_score}")
        return type(self)(
            detail or self.detail,
            tuple(checked_words([*self.words, *checked_words(words)])),
            self.min_score if min_score is None else float(min_score),
        )
