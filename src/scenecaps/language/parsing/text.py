"""A tagged text, and the phrases that its words make."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from scenecaps.language import word_classes as closed
from scenecaps.language.lexicon import lexicon
from scenecaps.language.parsing.repairs import repair
from scenecaps.language.parsing.sentence import Word
from scenecaps.language.phrases import is_preposition

ARTICLES = ("a", "an", "the", "this", "that", "these", "those", "another", "no", "each", "every")
OURS = ("my", "our", "your")


class Text:
    def __init__(self, words: Sequence[Word]) -> None:
        self.words, self.lower = words, [word.text.lower() for word in words]
        self._children: dict[int | None, list[int]] = defaultdict(list)
        repair(words)
        for at, word in enumerate(words):
            self._children[word.head].append(at)
        cased = [word.text[0].isupper() for word in words if word.text[0].isalpha()]
        small = [
            word.text for word in words[1:] if word.role in ("other", "link", "verb") and word.text.isalpha()
        ]
        self.has_names = bool(small or len(cased) <= 2) and not any(
            one[0].isupper() for one in small if one not in ("I", "A", "The", "There")
        )

    def under(self, at: int, *roles: str) -> list[int]:
        return [child for child in self._children[at] if self.words[child].role in roles]

    def listed(self, at: int) -> list[int]:
        """A noun, and those that follow it in its list."""
        later = (one for one in self.under(at, "listed", "same") if one > at and not self.is_equated(one))
        return [at, *(one for child in later for one in self.listed(child))]

    def first_of_list(self, at: int) -> int:
        while self.words[at].role == "listed" and (head := self.words[at].head) is not None and head < at:
            at = head
        return at

    def is_equated(self, at: int) -> bool:
        """As in "Rex, a dog" and "this plane is a jet". Other nouns that only a comma parts are a list."""
        word = self.words[at]
        if word.role != "same" or word.head is None:
            return False
        has_name = self.has_names and any(
            self.words[one].text.istitle() and not self.article(one) for one in (at, word.head)
        )
        return has_name or not {"is", "are"}.isdisjoint(self.lower[word.head : at])

    def objects(self, at: int) -> list[int]:
        nouns = [one for noun in self.under(at, "noun") for one in self.listed(noun)]
        if self.lower[at] == "of" and nouns and not self.article(nouns[0]):  # "a plate of rice and a fork"
            return [one for one in nouns if one == nouns[0] or self.article(one) not in ("a", "an")]
        return nouns

    def colours(self, at: int) -> list[int]:
        """The words of "black and red", where they stand as a noun."""
        nouns = self.listed(at)
        is_colour = all(lexicon().has_flag("look", self.lower[one], "colour") for one in nouns)
        return nouns if is_colour and not self.article(at) else []

    def parts(self, at: int) -> list[int]:
        """The words of a noun's label."""
        start = at
        while start and self.words[start - 1].role == "part" and (self.words[start - 1].head or 0) >= start:
            start -= 1
        while (
            start
            and (entry := lexicon().entry("noun", " ".join(self.lower[start - 1 : at + 1])))
            and self.words[start - 1].role == "look"
        ):
            if (
                entry.kind != "thing"
                and (look := lexicon().entry("look", self.lower[start - 1]))
                and look.flags
            ):
                break  # a "brown bear" may be any bear that is brown
            start -= 1
        while self.has_names and start and all(one.text.istitle() for one in self.words[start - 1 : at + 1]):
            before = self.lower[start - 2] if start > 1 else ""
            if (
                self.words[start - 1].role != "look"
                or before in ARTICLES
                or lexicon().entry("look", self.lower[start - 1])
            ):
                break
            start -= 1  # a first name
        return list(range(start, at + 1))

    def label(self, at: int) -> str:
        return " ".join(self.lower[one] for one in self.parts(at))

    def start(self, at: int) -> int:
        """Of a noun's phrase, but for its article."""
        own = self.parts(at)
        before = [one for part in own for one in self.under(part, "look", "number", "owner") if one < at]
        shades = [one for look in before for one in self.under(look, "shade", "part")]
        return min([*own, *before, *shades])

    def article(self, at: int) -> str:
        start = self.start(at)
        word = self.lower[start - 1] if start else ""
        return word if word in (*ARTICLES, *closed.AMOUNTS, *OURS) else ""

    def phrase(self, start: int, end: int) -> str:
        return " ".join(self.lower[start : end + 1]).replace(" 's", "'s")

    def looks(self, at: int) -> Iterator[str]:
        own = self.parts(at)
        for look in sorted(one for part in own for one in self.under(part, "look") if one not in own):
            shades = [self._cased(one) for one in self.under(look, "shade", "part") if one < look]
            if (
                self.lower[look] not in closed.SILENT
                and not self.is_negated(look - len(shades))
                and is_word(self.lower[look])
                and not is_preposition(self.lower[look])
            ):
                yield " ".join([*shades, self._cased(look)])

    def _cased(self, at: int) -> str:
        is_own_case = self.has_names and at and self.lower[at - 1] not in ".!?"
        return self.words[at].text if is_own_case else self.lower[at]

    def of(self, at: int) -> int | None:
        """The "of" that follows a noun."""
        is_there = self.lower[at + 1 : at + 2] == ["of"] and self.objects(at + 1)
        return at + 1 if is_there else None

    def is_negated(self, at: int) -> bool:
        before = self.lower[max(at - 2, 0) : at]
        return bool(before) and (
            before[-1] in closed.NEGATIONS or before in (["no", "longer"], ["not", "a"], ["not", "yet"])
        )


def is_word(text: str) -> bool:
    return any(map(str.isalnum, text)) and len(text) <= 60 and text not in ("'s", "s", "etc")
