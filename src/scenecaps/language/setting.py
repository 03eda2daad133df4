"""How a caption puts a scene into any word of the setting: "on a beach", "on Monday", "in foggy weather"."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from scenecaps.core.graph import plain_label
from scenecaps.language import word_classes as closed
from scenecaps.language.inflection import indefinite_article, is_progressive, parts_of_speech
from scenecaps.language.lexicon import lexicon
from scenecaps.language.phrases import is_preposition, name_of

Sort = Literal["thing", "frame", "place", "town", "time", "manner"]
_SKIES = re.compile(
    r"sunny|cloudy|rainy|snowy|foggy|misty|windy|stormy|hazy|overcast|cold|hot|warm|chilly|frosty|icy|wet|humid"
    r"|breezy|drizzly|wintry|freezing|gr[ae]y|clear|mild"
)
_FALLING = {
    "raining": "rain",
    "snowing": "snow",
    "drizzling": "drizzle",
    "hailing": "hail",
    "pouring": "pouring rain",
}
_CLOCK = re.compile(
    r"\d{1,2}([:.]\d\d ?([ap]\.?m\.?)?| ?[ap]\.?m\.?| o'clock)|(bed|lunch|dinner|tea|bath|night) ?time"
)
_OCCASIONS = re.compile(
    r"(.* )?(birthday|anniversary|holiday|vacation|honeymoon|trip|day|eve|hike|walk|weekend)"
)


class Placing(NamedTuple):
    lead: str  # "on a"
    words: str  # "beach"


def is_frame(label: str) -> bool:
    """Such as "black and white photo", which goes on with "of"."""
    words = plain_label(label)
    is_picture = words.rpartition(" ")[2] in closed.FRAMES and not _has_preposition(words)
    return is_picture or words.endswith("close up") or lexicon().has_flag("noun", words, "picture")


def placings(label: str) -> tuple[Placing, ...]:
    """The plainest first. A thing, such as "fence", has none: only a relation can say what is behind it."""
    return _analysed(label)[1]


def sort_of(label: str) -> Sort:
    return "frame" if is_frame(label) else _analysed(label)[0]


def _has_preposition(words: str) -> bool:
    first, _, rest = words.partition(" ")
    is_link = is_preposition(first) or first in ("while", "close", "far", "last")
    return bool(
        rest and is_link and first not in ("front", "top", "left", "right") and not lexicon().noun(words)
    )


@lru_cache(maxsize=1 << 12)
def _analysed(label: str) -> tuple[Sort, tuple[Placing, ...]]:
    typed, words, name = (
        " ".join(label.replace("_", " ").split()) or label,
        plain_label(label),
        name_of(label),
    )
    last = words.rpartition(" ")[2]
    if _has_preposition(words) and words != "close up":
        return "manner", (Placing("", typed[0].lower() + typed[1:]),)
    if when := _when(typed, words, last):
        return "time", (when,)
    entry = lexicon().noun(name.words) or lexicon().noun(last)
    if not (entry and entry.placed) and (
        words in closed.WHEREABOUTS or (not entry and parts_of_speech(words) == {"adv"})
    ):
        return "manner", (Placing("", words),)
    if name.proper or name.determiner or (typed.istitle() and not entry):
        preposition = entry.placed[0].split()[0] if entry and entry.placed else "in"
        return "town", (Placing(f"{preposition} {name.determiner}".strip(), name.words),)
    if entry and not entry.placed and entry.kind != "place":
        return "thing", ()
    parts = set() if entry else parts_of_speech(last)
    if "adj" in parts and ("noun" not in parts or last.endswith("y")):
        return "manner", (Placing(f"in {indefinite_article(words)}", f"{words} setting"),)
    if not entry and is_progressive(last) and " " not in words:
        return "manner", (Placing("while", words),)
    forms = entry.placed if entry and entry.placed else ("in a",)
    article = "the" if name.plural else lexicon().article(name.words)
    leads = dict.fromkeys(re.sub(r"\ba$", article, form).strip("_ ") for form in forms)
    is_weather = last in ("rain", "fog", "mist", "storm", "sunshine", "sunlight", "moonlight", "thunderstorm")
    sort: Sort = "time" if last in closed.TIMES or is_weather else "manner" if forms == ("_",) else "place"
    return sort, tuple(Placing(lead, name.words) for lead in leads)


def _when(typed: str, words: str, last: str) -> Placing | None:
    """Weather, dates and holidays."""
    every = re.findall(r"\w+", words)
    titled = typed if not typed.islower() else " ".join(word.capitalize() for word in typed.split())
    if (_SKIES.fullmatch(last) and last not in ("clear",)) or words == "clear":
        return Placing(f"on {indefinite_article(words)}", f"{words} day")
    if words in _FALLING:
        return Placing("in the", _FALLING[words])
    if last == "weather":
        return Placing("in", words)
    if _CLOCK.fullmatch(words):
        return Placing("at", typed)
    if every and every[0] in closed.WEEKDAYS:
        return Placing("on", typed[0].upper() + typed[1:])
    if closed.MONTHS.intersection(every) and all(
        one in closed.MONTHS or one[0].isdigit() or one == "of" for one in every
    ):
        has_day = any(re.fullmatch(r"\d\d?(st|nd|rd|th)?", one) for one in every)
        return Placing("on" if has_day else "in", titled)
    if re.fullmatch(r"(\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{2,4})", words):
        return Placing("on", words)
    if re.fullmatch(
        r"((summer|winter|spring|autumn|fall) )?(18|19|20)\d\d|fall|(spring|summer|winter)time", words
    ):
        return Placing("in", words)
    if last in closed.HOLIDAYS - {"carnival"} or words == "new year":
        return Placing("during" if last == "ramadan" else "at", titled)
    if _OCCASIONS.fullmatch(words) and not lexicon().entry("noun", words):
        if words in ("holiday", "vacation"):
            return Placing("on", words)
        if words == "day":
            return Placing("during the", words)
        is_named = (
            "'" in words or closed.HOLIDAYS.intersection(every) or (not typed.islower() and " " in words)
        )
        is_owned = name_of(typed).determiner
        return (
            Placing("on", titled if not is_owned else typed)
            if is_named or is_owned
            else Placing(f"on {indefinite_article(words)}", words)
        )
    return Placing("in the", words) if words == "daytime" else None
