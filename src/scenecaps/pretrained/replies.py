"""The one plain sentence in a chat model's reply, with its tokens' chances."""

import re
from collections.abc import Iterable
from itertools import groupby

from scenecaps.pretrained.narration import Sentence, Token

MAX_CHARACTERS = 300
_READ_CHARACTERS = 2000  # after the thinking; this bounds the time that the patterns take

_THOUGHT = r"(?:think|thinking|thought|reasoning)"
_THOUGHT_START = re.compile(rf"[<\[◁]{_THOUGHT}[>\]▷]", re.I)
_THOUGHT_END = re.compile(rf"[<\[◁]/{_THOUGHT}[>\]▷]", re.I)
_MORE = r"(?=\s*\S)"
# In this order, each match is deleted.
_WRAPPING = [
    re.compile(pattern, re.I | re.M)
    for pattern in (
        r"</?[\w|]+>|^ *```\w* *$",  # control tokens, code fences
        rf"^ *#+ [^\n.]*\n{_MORE}",  # a heading
        r"^ *(?:(?:#+|>|[-+•]|\d[.)]) +|-{3,} *$)+",  # what opens a quotation or a list's item
        r"[*`]|(?<![^\W_])_+|_+(?![^\W_])|!?\[(?=[^\]\n]*\]\()|\]\([^)\n]*\)",  # emphasis, links
        r"\A\s*(?:sure|certainly|of course|okay|ok|absolutely)[!,.]",
        r"\A\s*here(?:['\u2019]s| is| are)\b[^\n:.]*\b(?:caption|description|sentence)s?\b[^\n:.]*[:.]?",
        r"\A\s*[^\n.\"“]*: *(?:\n|\Z)",  # a line that announces the next
        r"\A\s*(?:(?:image|photo|short|one-sentence) )?(?:caption|description|answer|assistant) *:",
        r"\A\s*(?:sorry|I(?:['\u2019]m| am) (?:sorry|unable|not able)|I can(?:not|['\u2019]t))\b[\s\S]*",
        r"\A\s+|(?<= ) +",
    )
]
# Around all of a line, or of its first sentence, or never closed. Not as in: "Stop" is on a sign.
_QUOTED = re.compile(r"""["“](.*?[.!?])["”](?! [a-z])|["“]([^"”]*)["”]?\.? *$|'(.*)' *$""")
_END_OR_SKIPPED = re.compile(
    r"""
    (?P<quotation> ["“] [^"“”]* [.!?] ["”] (?=\ [A-Z]) )
    | (?<!\d) ["“] [^"“”]* ["”]
    | \b (?: Mrs? | Ms | Dr | St | Mt | Jr | vs | e\.g | i\.e | No(?=\.\ \d) ) \.
    | \b (?: [A-Z] | [ap]\.m ) \. (?!\ (?: A | An | The | There | This | It | He | She | They ) \b)
    | (?P<stop> [.!?]+ \)? (?=\ ) )
    """,
    re.X,
)


def first_sentence(reply: str, pieces: Iterable[tuple[str, float]] = ()) -> Sentence:
    """Empty if there is none. `pieces` are the tokens' texts and chances, and count if they spell the reply.

    A token that ends inside a character has no text, and its chance goes to the next.
    """
    text, places, _ = _sentence(reply)
    spelled, owners, chances = "", [], [1.0]
    for piece, chance in pieces:
        spelled += piece
        owners += [len(chances) - 1] * len(piece)
        chances[-1] *= chance
        if piece:
            chances.append(1.0)
    # A server leaves the thinking and the outer spaces out of its reply, but not out of the tokens.
    if (margin := spelled.rfind(reply)) < 0:
        return Sentence(text)
    tokens, start = [], 0
    for owner, characters in groupby(owners[margin + place] for place in places):
        tokens.append(Token(start, start := start + len(list(characters)), chances[owner]))
    return Sentence(text, tuple(tokens))


def goes_past_its_sentence(reply: str) -> bool:
    """Then more tokens would be wasted. Inside a quotation, a stop may not be the end."""
    text, _, is_cut = _sentence(reply)
    return is_cut and text.count('"') % 2 == 0 and text.count("“") == text.count("”")


def is_thinking(reply: str) -> bool:
    return bool(_THOUGHT_START.search(reply, _after_thinking(reply)))


def _after_thinking(reply: str) -> int:
    """The opening tag may have been in the prompt."""
    return max((found.end() for found in _THOUGHT_END.finditer(reply)), default=0)


def _sentence(reply: str) -> tuple[str, list[int], bool]:
    """Its text, each character's place in the reply, and whether more words follow."""
    start = _after_thinking(reply)
    end = found.start() if (found := _THOUGHT_START.search(reply, start)) else len(reply)
    places = list(range(start, min(end, start + _READ_CHARACTERS)))
    text = "".join(reply[at] if reply[at].isprintable() or reply[at] == "\n" else " " for at in places)
    for pattern in _WRAPPING:
        gone = {at for found in pattern.finditer(text) for at in range(*found.span())}
        text, places = pattern.sub("", text), [place for at, place in enumerate(places) if at not in gone]
    start, end = _span(text.partition("\n")[0])
    if not re.search(r"[^\W\d]", text[start:end]):
        return "", [], False
    return text[start:end], places[start:end], bool(re.search(r"\w\W", text[end:]))


def _span(line: str) -> tuple[int, int]:
    start, end = found.span(found.lastindex or 0) if (found := _QUOTED.match(line)) else (0, len(line))
    end = next((found.end() for found in _END_OR_SKIPPED.finditer(line, start, end) if found.lastgroup), end)
    if end - start > MAX_CHARACTERS:
        space = line.rfind(" ", start, start + MAX_CHARACTERS + 1)
        end = space if space > start else start + MAX_CHARACTERS
    return start, start + len(line[start:end].rstrip(" ,;"))
