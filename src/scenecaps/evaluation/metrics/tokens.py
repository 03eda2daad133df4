"""The words that caption metrics count: Penn Treebank tokens in lower case, without punctuation."""

import re
import unicodedata

_ABBREVIATIONS = (
    "mr mrs ms dr drs prof st ste sr jr mt ft ave blvd rd gen gov sen rep rev lt col sgt capt cpl maj pvt "
    "co corp inc ltd bros dept univ assn bldg est etc vs al sq ext tel alex jos wm cf "
    "jan feb mar apr jun jul aug sep sept oct nov dec mon tue tues wed thu thurs fri "
    "ala ariz calif colo conn ct dak fla ga ind kan ky md mich minn mo mont neb nev okla penn tenn va vt wis"
)
_STATES = "az|ark|del|ill|la|mass|miss|ore|pa|tex|wash"  # abbreviations only with a capital
_CHARACTER = r"[^\W_]"
_LETTER = r"[^\W\d_]"
_CLITIC = rf"(?:'(?:[smd]|re|ve|ll)|n't)(?!{_LETTER})"
_PART = rf"(?:[dlo]'(?={_CHARACTER}{{2}}))?{_CHARACTER}+"
# The longest match wins, as in the reference's lexer. A group is the part of the match that is the token.
_RULES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(can)not\b|(gon|wan)na\b|(got)ta\b|(lem|gim)me\b",
        rf"([a-z]*[a-mo-z])n't|({_CHARACTER}+)(?!n't){_CLITIC}",
        _CLITIC,
        rf"{_PART}(?:[-_]{_PART})*",  # o'clock, t-shirt
        rf"{_LETTER}{_CHARACTER}*(?:[.!?]{_LETTER}{_CHARACTER}*)*",  # amazon.com
        r"[a-z0-9][a-z0-9.,]*(?:-(?:[a-z](?:\.[a-z])+\.|[a-z0-9]+))+",  # 2.5-inch
        r"[a-z0-9]+(?:-[a-z]+){0,2}(?:\\?/[a-z0-9]+(?:-[a-z]+){0,2}){1,2}",  # and/or
        r"[-+]?(?:\d*(?:[.:,]\d+)+|\d+)",
        r"(?:\d{1,4}[- ])?\d{1,4}/\d{1,4}",  # 1 1/2
        rf"(?:{_ABBREVIATIONS.replace(' ', '|')}|[a-z](?:\.[a-z])+)\.",
        r"[a-z]\.(?!$)",  # an initial
        rf"(?=(?-i:[A-Z]))(?:{_STATES})\.",
        r"((?:no|nos|fig|art|ca)\.)\s?\d",
        rf"({_PART}(?:-{_PART})*\.)[,;:]",
        r"(?-i:[A-Z]+(?:[+&][A-Z]+)+)",  # AT&T
        rf"'n'|'n\b|'em|'till?|'cause|'[2-9]0s|'\d\d(?=\s|$)|[ldj]'|ol'|dunkin'|y'(?={_LETTER})",
        rf"(?-i:[A-HJ-XZn]'{_LETTER}{{2,}}|{_LETTER}+[aeiouyAEIOUY]'[aeiouA-Z]{_LETTER}*)",  # ma'am
        r"c'mon|s'mores|li'l|nat'l",
        rf"#{_LETTER}+|@[a-z_]\w*|[\w.]+@[\w.]*\w|https?://[^\s\"<>|()]+[^\s\"<>|.!?(){{}},-]",
        r"</?[a-z]\w*>",  # <unk>
        r"[?!]+|\.{3,}|-{2,4}|\*+|#+|@+|_+|(?-i:[A-Z]*\$)|\S",
    )
]
_SIGNS = str.maketrans(
    {
        "\u2018": "`",
        "\u2019": "'",
        "\u201c": '"',
        "\u201d": '"',
        "\u2013": " -- ",
        "\u2014": " -- ",
        "\u2026": " ... ",
    }
)
# The reference means to drop brackets too, but lists their names in upper case.
_NAMES = {"(": "-lrb-", ")": "-rrb-", "[": "-lsb-", "]": "-rsb-", "{": "-lcb-", "}": "-rcb-"}
_DROPPED = re.compile(r"""['"`?!,:;]|-+|\.+""")
_PLAIN = re.compile(r"(?!cannot|gonna|wanna|gotta|lemme|gimme)([a-z]+)(?:\s+|$)", re.IGNORECASE)


def metric_words(caption: str) -> list[str]:
    """For BLEU and CIDEr, which split the one token that has a space in it: "1 1/2"."""
    return " ".join(metric_tokens(caption)).split()


def metric_tokens(caption: str) -> list[str]:
    caption = unicodedata.normalize("NFC", caption)
    text = " ".join(caption.translate(_SIGNS).replace("&amp;", "&").split())
    tokens, start = [], 0
    while start < len(text):
        if text[start] == " ":
            start += 1
            continue
        match = _PLAIN.match(text, start) or max(
            filter(None, (rule.match(text, start) for rule in _RULES)), key=re.Match.end
        )
        token = match[match.lastindex or 0]
        start += len(token)
        if not _DROPPED.fullmatch(token):
            tokens.append(_NAMES.get(token, token.lower().replace(" ", "\u00a0")))
    return tokens
