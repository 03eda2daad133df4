"""English's word forms: LemmInflect's for the words that it knows, and regular ones for the rest."""

import gzip
import re
from collections import defaultdict
from functools import cache, lru_cache
from importlib.metadata import distribution
from typing import NamedTuple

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


class Conjugation(NamedTuple):
    base: str
    past: str
    participle: str
    progressive: str
    third: str


class _Dictionary(NamedTuple):
    parts: dict[str, set[str]]  # of "noun", "verb", "adj" and "adv"
    verbs: dict[str, Conjugation]  # by each form
    plurals: dict[str, str]
    singulars: dict[str, str]


@cache
def _dictionary() -> _Dictionary:
    """Its table is read as a file, since importing the package imports spaCy wherever that is installed."""
    file = distribution("lemminflect").locate_file("lemminflect/resources/infl_lu.csv.gz")
    found, verbs = _Dictionary(defaultdict(set), {}, {}, {}), []
    for line in gzip.decompress(file.read_bytes()).decode().splitlines():  # type: ignore[attr-defined]
        word, part, *spellings = line.split(",")
        found.parts[word].add(part)
        forms = [one.partition("/")[0] for one in spellings]
        if part == "verb" and len(forms) == 4:
            verbs.append(Conjugation(word, forms[0], forms[1] or forms[0], *forms[2:]))
        elif part == "noun" and forms[0]:
            found.plurals[word] = forms[0]
            found.singulars.update((one, word) for one in spellings[0].split("/") if one != word)
    for field in (1, 2, 3, 4, 0):  # "lay" is a verb of its own before it is the past of "lie"
        found.verbs.update((verb[field], verb) for verb in verbs)
    return found


def parts_of_speech(word: str) -> set[str]:
    """Of a word in its dictionary form."""
    return _dictionary().parts.get(word, set())


def known_plural(noun: str) -> str | None:
    return _dictionary().plurals.get(noun)


def known_singular(noun: str) -> str | None:
    return _dictionary().singulars.get(noun)


def is_known_verb(word: str) -> bool:
    return word in _dictionary().verbs


@lru_cache(maxsize=1 << 14)
def conjugation(verb: str) -> Conjugation:
    """From any of its forms."""
    if known := _dictionary().verbs.get(verb):
        return known
    base = re.sub(r"(?<=ch|sh|ss|.x)es$|(?<![su])s$|(?<=...)(ing|ed)$", "", re.sub(r"(?<=..)ies$", "y", verb))
    stem = re.sub(r"(?<=[^eoy])e$", "", base)
    ongoing, third = (verb if is_progressive(verb) else f"{stem}ing"), regular_plurals(base)[-2:][0]
    return Conjugation(base, f"{stem}ed", f"{stem}ed", ongoing, third)


def is_progressive(word: str) -> bool:
    """Not "sing" or "swing"."""
    return bool(re.fullmatch(r".*[aeiouy].*ing", word))


def progressive(words: str) -> str:
    """The -ing form: "sit on" gives "sitting on"."""
    verb, space, rest = words.partition(" ")
    return (verb if is_progressive(verb) else conjugation(verb).progressive) + space + rest


def progressive_forms(words: str) -> tuple[str, ...]:
    """As written, and in the -ing form."""
    return words, progressive(words)
