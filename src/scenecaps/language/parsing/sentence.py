"""A text as words, each with a role and a head. The parser's network predicts those two."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

Role = Literal[
    "other",
    "noun",  # its head is the verb or preposition whose object it is, if any
    "listed",  # a further noun after "and"; the noun before
    "owner",  # "his", or a noun with 's; what is owned
    "same",  # "Rex, a dog"; the noun before
    "part",  # "tennis" of "tennis racket"; the noun
    "look",  # the noun that it describes
    "shade",  # "light" of "light blue"; the look
    "number",  # the noun
    "verb",  # its subject
    "link",  # a preposition, or the "to" of "to catch"; the verb or noun that it follows on
    "more",  # a further word of a verb or a link; that
    "adverb",  # the verb
]
ROLES: tuple[Role, ...] = get_args(Role)
NOUNS = ("noun", "listed", "owner", "same")
MAX_WORDS = 60  # of a sentence; a longer one is read in pieces

_WORD = re.compile(
    r"[Cc]lose [Uu]p(?= of\b)|\b[Tt] shirts?\b|\bupside down\b|"
    r"[^\W_]+(?=n't\b)|n't\b"
    r"|\d+(?:[.,:]\d+)+|[^\W_]+(?:-[^\W_]+)*|(?<=\w)'s\b|(?<= )'s\b|[^\w\s]"
)
_SAYS = (
    r"(?:,? (?:that|which) (?:says?|reads?|said)"
    r"|,? (?:says|reads|saying|reading|labell?ed|(?:en)?titled|called|marked|with)"
    r"|,? (?:with|has|and|displays|displaying|showing)"
    r" the (?:words?|text|letters?|numbers?|name|message|phrase))"
)
_QUOTED = r"""(?:"\s*([^"]+?)\s*"|'([^']+)'(?!\w))"""
_WRITING = re.compile(
    rf"""{_SAYS}[,:]? ?{_QUOTED}(?: (?:written |printed )?on (?:it|them))?|(?<!\w){_QUOTED}"""
    r"|,? (?:that|which) (?:says?|reads?) ([\w'-]+(?: [\w'-]+){0,5}?)"
    r"(?= ?(?:[.,!]|$| (?:is|are|on|in|near|next|at|by|with|above|and)\b))"
    r"|,? (?:named|called) (?-i:([A-Z][\w-]+(?: [A-Z][\w-]+)*)),?"
    r"|,? with the number (\d+)(?: on (?:it|them))?",
    re.IGNORECASE,
)


@dataclass(slots=True)
class Word:
    text: str
    role: Role = "other"
    head: int | None = None  # a position


class Quote(NamedTuple):
    text: str
    after: int  # so many words of the text stand before it
    is_said: bool  # by the noun before, as against standing in front of the next
    is_name: bool = False  # "a dog named Rex"


def spans_of(text: str) -> list[tuple[int, int]]:
    return [found.span() for found in _WORD.finditer(text)]


def split(text: str) -> tuple[list[list[str]], list[Quote]]:
    """The words of each sentence, and what was in quotes."""
    text = unicodedata.normalize("NFC", text)  # an accent that is stored apart would end its word
    text = " ".join(text.translate(str.maketrans("\u2018\u2019\u201c\u201d_", "''\"\" ")).split())
    if text.count('"') % 2:  # it was cut off
        text = re.sub(rf'{_SAYS}[,:]? "[^"]*$', "", text)
    text = re.sub(r"(?<=er) number \d+\b", "", text)  # a graph has no place for that of "player number 9"
    words, quotes, start = list[str](), [], 0
    for found in _WRITING.finditer(text):
        words += _WORD.findall(text[start : found.start()])
        said = next(filter(None, found.groups())).strip()
        quotes.append(
            Quote(said.rstrip(".,") or said, len(words), not (found[3] or found[4]), bool(found[6]))
        )
        words += ["."] * said.endswith(".")
        start = found.end()
    sentences: list[list[str]] = [[]]
    for word in words + _WORD.findall(text[start:]):
        sentences[-1].append(word)
        if word in ".!?;" or len(sentences[-1]) == MAX_WORDS:
            sentences.append([])
    return [one for one in sentences if one], quotes
