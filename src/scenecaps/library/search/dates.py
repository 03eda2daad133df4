"""Dates in a query: "july 2021", "before 2019", "2018 to 2020", "in may", "last year"."""

import re
from collections.abc import Collection
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from scenecaps.formats.xmp.tags import date_in

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH = "|".join([*MONTHS, *(name[:3] + r"\.?" for name in MONTHS), r"sept\.?"])
_DAY, _YEAR = r"\d{1,2}(?:st|nd|rd|th)?", r"(?:19|20)\d\d"
_DATE = (
    rf"(?:{_YEAR}[-/.]\d\d?(?:[-/.]\d\d?)?(?!\d)|\d\d?[-/.]\d\d?[-/.]{_YEAR}|(?:the )?(?:19|20)\d0'?s"
    rf"|(?:{_DAY} (?:of )?(?:{_MONTH})|(?:{_MONTH})(?: {_DAY})?)(?:,?(?: of)? {_YEAR})?|{_YEAR}"
    r"|today|yesterday|(?:this|last) (?:year|month|week))"
)
_PHRASE = re.compile(
    r"(?<![^\s,])(?P<minus>-|not |except |without )?(?:(?:taken|shot) )?"
    r"(?:(?P<lead>in|on|from|during|of|before|after|since|until|between) )?"
    rf"(?P<first>{_DATE})(?:(?: ?[-\u2013] ?| to | until | (?P<and>and) )(?P<last>{_DATE}))?(?![^\s,?!])"
)
_FOREVER = 10**8


class Span(NamedTuple):
    """Days as YYYYMMDD. Without a year they are MMDD, of any year."""

    first: int
    last: int
    words: str = ""
    is_wanted: bool = True
    is_open: bool = False  # such as "before 2019", which no text stands for

    def holds(self, taken: np.ndarray) -> np.ndarray:
        days = taken // 10**6
        if self.last >= 10**4:
            return (days > 0) & (self.first <= days) & (days <= self.last)
        since, until = self.first <= days % 10**4, days % 10**4 <= self.last
        return (days % 10**4 > 0) & (since & until if self.first <= self.last else since | until)


def day_of(taken: object) -> int:
    """A record's `image.taken` as YYYYMMDDhhmmss, with zeros for what is not known."""
    return int(re.sub(r"\D", "", date_in(taken) or "").ljust(14, "0"))


def without_dates(text: str, names: Collection[str]) -> tuple[str, list[Span], list[str]]:
    """The rest of a lower-case text, its dates, and why any cannot be used. "June" may be a name."""
    spans, unused = list[Span](), list[str]()

    def taken_out(found: re.Match[str]) -> str:
        lead, first, words = found["lead"], found["first"], found[0].removeprefix(found["minus"] or "")
        # Alone in a longer query, "may" and "sep" are words, and "June" is a name where somebody has it.
        is_word = first in ("may", "march") or (first.isalpha() and len(first) < 5 and first not in MONTHS)
        is_bare = lead in (None, "of", "on") and not found["last"]
        if is_bare and (first in names or (is_word and found[0] != text)):
            return found[0]
        try:
            ends = [_span_of(one) for one in (first, found["last"]) if one]
        except ValueError as error:
            unused.append(f'"{words}" was left out, since {error}')
            return " "
        if ends[1:] and ends[0].last < 10**4 <= ends[1].last:  # "june to august 2019"
            year = ends[1].first // 10**4 * 10**4
            ends[0] = Span(year + ends[0].first, year + ends[0].last)
        if ends[1:] and (lead == "between" or not found["and"]):
            ends = [Span(ends[0].first, ends[1].last)]
        marks = {"words": words.removeprefix(f"{lead} "), "is_wanted": not found["minus"]}
        spans.extend(_opened(one, lead)._replace(**marks) for one in ends)  # type: ignore[arg-type]
        return " "

    return _PHRASE.sub(taken_out, text), spans, unused


def _opened(span: Span, lead: str | None) -> Span:
    end = _FOREVER if span.last >= 10**4 else 1299
    ends = {
        "before": (0, span.first - 1),
        "until": (0, span.last),
        "after": (span.last + 1, end),
        "since": (span.first, end),
    }
    return Span(*ends[lead], is_open=True) if lead in ends else span


def _span_of(words: str) -> Span:
    if words in ("today", "yesterday") or words.startswith(("this ", "last ")):
        return _recent(words)
    numbers = list(map(int, re.findall(r"\d+", words)))
    if re.search(r"0'?s$", words):
        return Span(numbers[0] * 10**4, (numbers[0] + 10) * 10**4 - 1)
    year, small = max([0, *(one for one in numbers if one > 99)]), [one for one in numbers if one <= 99]
    if named := [number for number, name in enumerate(MONTHS, 1) if name[:3] in words]:
        small = [*named, *small]
    elif small and numbers[0] != year:
        if max(small) <= 12 and small[0] != small[1]:
            raise ValueError("its day and month could be either way round; write the month's name")
        small.sort()
    try:
        date(year or 2000, *(*small, 1, 1)[:2])
    except ValueError:
        raise ValueError("there is no such day") from None
    first, last = ([*small, blank, blank][:2] for blank in (0, 99))
    return Span(year * 10**4 + first[0] * 100 + first[1], year * 10**4 + last[0] * 100 + last[1])


def _recent(words: str) -> Span:
    today, is_last = date.today(), words.startswith(("last", "yesterday"))
    if words.endswith("year"):
        return _span_of(str(today.year - is_last))
    if words.endswith("month"):
        return _span_of(f"{today.replace(day=1) - timedelta(is_last):%Y-%m}")
    days = 7 if words.endswith("week") else 1
    first = today - timedelta(today.weekday() % days + days * is_last)
    return Span(int(f"{first:%Y%m%d}"), int(f"{first + timedelta(days - 1):%Y%m%d}"))
