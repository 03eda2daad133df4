"""English's regular word forms. The lexicon holds the exceptions."""

import re

from scenecaps.core.graph import plain_label

WORD = re.compile(r"[^\W_]+")
_PLURAL_ENDINGS = (
    ("man$", "men"),
    ("(?<=i)fe$|(?<=[al])f$", "ves"),
    ("(?<=[^aeiou])y$", "ies"),
    ("(s|x|z|ch|sh)$", r"\1es"),
    ("$", "s"),
)
# "A unicorn", "an hour", "an 8 ball". The inflect package knows more, but takes seconds to import.
_VOWEL_SOUND = re.compile(
    r"(?!eu|ewe|one\b|ukulele|uni(?!d|m|n)|u[frst][aeiou]|usb)[aeiouáàâäéèêíóöú]|hour|hon(est|or|our)|heir"
    r"|8|1[18]\b|[fhlmnrsx]\b(?!')|suv\b|mri\b|lcd\b|rv\b"
)


def words_of(text: str) -> tuple[str, ...]:
    return tuple(WORD.findall(text.lower()))


def regular_plurals(word: str) -> list[str]:
    """Every form that may be this word's plural, the likeliest first."""
    return [re.sub(ending, form, word) for ending, form in _PLURAL_ENDINGS if re.search(ending, word)]


def indefinite_article(words: str) -> str:
    return "an" if _VOWEL_SOUND.match(words.lower()) else "a"


def verb_of(words: str) -> str:
    return plain_label(words).partition(" ")[0]


def stem(verb: str) -> str:
    """Without the ending of "sits", "watches" or "carries"."""
    return re.sub(r"(?<=ch|sh|ss|go|do|.x)es$|(?<![su])s$", "", re.sub(r"(?<=..)ies$", "y", verb))


def is_progressive(word: str) -> bool:
    """Not "sing" or "swing"."""
    return bool(re.fullmatch(r".*[aeiouy].*ing", word))


def progressive(words: str) -> str:
    """The -ing form: "sit on" gives "sitting on"."""
    verb, space, rest = words.partition(" ")
    if verb in ("control", "patrol") or re.fullmatch(r"([^aeiou]*|squ)[aeiou][^aeiouwxy]", verb):
        verb += verb[-1]
    return re.sub(r"(?<=[^eoy])e$", "", re.sub("ie$", "y", verb)) + "ing" + space + rest


def progressive_forms(words: str) -> tuple[str, ...]:
    """As written, and in the -ing form: "sit on" and "sits on" give "sitting on"."""
    verb, space, rest = words.partition(" ")
    return words, progressive(words), progressive(stem(verb) + space + rest)
