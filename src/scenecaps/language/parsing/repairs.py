"""The tagger reads each word's role and head on its own. These make the whole consistent."""

from collections.abc import Sequence

from scenecaps.language import word_classes as closed
from scenecaps.language.lexicon import lexicon
from scenecaps.language.parsing.sentence import NOUNS, Word
from scenecaps.language.phrases import is_preposition

_ARTICLES = ("a", "an", "the", "some")


def repair(words: Sequence[Word]) -> None:
    """In place."""
    lower = [word.text.lower() for word in words]
    for at in range(len(words)):
        _next_noun(words, at)
    for step in (
        _one_as_a_noun,
        _nearest_head,
        _part_of_a_look,
        _compound,
        _orphan,
        _new_subject,
        _fronted_object,
    ):
        for at in range(1, len(words)):
            step(words, lower, at)


def _next_noun(words: Sequence[Word], at: int) -> None:
    if words[at].role in ("look", "part", "shade") and words[at].head is None:
        end = next((one for one in range(at, len(words)) if words[one].role not in ("look", "part")), at)
        if end > at and words[end].role in NOUNS:
            words[at].head = end


def _one_as_a_noun(words: Sequence[Word], lower: Sequence[str], at: int) -> None:
    """As in "two men, one with a hat"."""
    if lower[at] != "one" or lower[at - 1] not in (",", "and") or at + 1 == len(words):
        return
    following = words[at + 1]
    if words[at].role not in NOUNS and following.role in ("verb", "link", "more"):
        for word in words[at + 2 :]:
            word.head = at + 1 if word.head == at else word.head
        words[at].role, words[at].head = "noun", None
        following.role, following.head = "verb" if following.role == "verb" else "link", at


def _nearest_head(words: Sequence[Word], lower: Sequence[str], at: int) -> None:
    word, before = words[at], words[at - 1]
    if word.role == "more" and word.head is None and before.role in ("verb", "link", "look"):
        word.head = at - 1
    if word.role == "more" and word.head is not None and words[word.head].role == "look":
        words[word.head].role = "link"  # "about to throw"
    if word.role == "verb" and lower[at] in closed.DONE_TO_THINGS and before.role in NOUNS:
        word.head = at - 1  # "holding a leash attached to a dog"


def _part_of_a_look(words: Sequence[Word], lower: Sequence[str], at: int) -> None:
    """A label's words stand together, so "Union" of "Union Pacific train" belongs to the look."""
    word, before = words[at], words[at - 1]
    if word.role == "look" and before.role == "part" and before.head == word.head:
        before.role, before.head = "shade", at


def _compound(words: Sequence[Word], lower: Sequence[str], at: int) -> None:
    """Nothing parts "restaurant" from "chef", so they are no list."""
    word, before = words[at], words[at - 1]
    is_loose = word.head in (at - 1, before.head) or None in (word.head, before.head)
    is_plain = lower[at].isalpha() and closed.PRONOUNS.keys().isdisjoint(lower[at - 1 : at + 1])
    if word.role in ("noun", "listed") and before.role == "noun" and is_loose and is_plain:
        has_own_verb = word.head is None and any(one.role == "verb" and one.head == at for one in words)
        if not (lexicon().is_plural(lower[at - 1]) or has_own_verb):
            for other in words:
                other.head = at if other.head == at - 1 else other.head
            word.role, word.head, before.role, before.head = "noun", before.head, "part", at


def _orphan(words: Sequence[Word], lower: Sequence[str], at: int) -> None:
    """A noun that hangs on nothing is the object of the preposition before it."""
    if words[at].role == "noun" and words[at].head is None:
        own = ("look", "part", "shade", "number", "owner")
        earlier = (
            one for one in reversed(range(at)) if words[one].role not in own and lower[one] not in _ARTICLES
        )
        before = next(earlier, None)
        if before and words[before].role in ("link", "more") and lower[before] in closed.LOCATIVES:
            words[at].head = before if words[before].role == "link" else words[before].head


def _new_subject(words: Sequence[Word], lower: Sequence[str], at: int) -> None:
    """In "a girl stands and a boy laughs", the girl does not laugh."""
    first = words[at].head
    if words[at].role != "listed" or first is None or first > at or words[first].head is not None:
        return
    later = [word for word in words[at:] if word.role == "verb" and word.head in (first, at)]
    if later and any(word.role == "verb" and word.head == first for word in words[first:at]):
        words[at].role, words[at].head = "noun", None
        for word in later:
            word.head = at


def _fronted_object(words: Sequence[Word], lower: Sequence[str], at: int) -> None:
    """As in "the stool that a man is sitting on"."""
    subject, rest = words[at].head, [one for one in lower[at + 1 :] if one != "."]
    if words[at].role != "verb" or subject is None or rest[1:] or lower[at - 1] not in ("is", "are"):
        return
    nouns = [word for word in words[:subject] if word.role in NOUNS]
    is_apart = {"and", "with", "while", "as", ","}.isdisjoint(lower[:subject])
    if len(nouns) == 1 and nouns[0].head is None and words[subject].head is None and is_apart:
        if rest and is_preposition(rest[0]):
            words[at + 1].role, words[at + 1].head = "link", at
        nouns[0].head = at + (bool(rest) and words[at + 1].role == "link")
