"""The one exception that bad input raises, and the wording of its causes."""

import re

# C0, DEL and C1; Unicode's line breaks and Bidi_Control, which reorder a line; and lone surrogates,
# which stand for the bytes of a file name that is not UTF-8.
CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class ScenecapsError(Exception):
    """A problem that the user can fix. The message is one line and names the file, if there is one."""


class ModelError(ScenecapsError):
    """A model cannot be loaded, so no further input can succeed either."""


class NarratorError(ScenecapsError):
    """The narrator failed or stalled on one photo."""


class Busy(ScenecapsError):
    """Another command holds a file's lock."""


class AlreadyReported(ScenecapsError):
    """Some inputs of a run failed. Each has been logged, and the rest went on."""


def explain(error: BaseException) -> str:
    """One line on what a library's exception means."""
    from pydantic import ValidationError

    if isinstance(error, ValidationError):
        first = error.errors()[0]
        place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in first["loc"])
        cause = first["msg"].removeprefix("Value error, ")
        return f"{place.lstrip('.')}: {cause}" if place else cause
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return str(error).strip().partition("\n")[0] or type(error).__name__


def printable(text: str) -> str:
    """A label or file name must not break the line or steer the terminal. All else stays as typed."""
    return escaped(text, CONTROLS)


def escaped(text: str, characters: re.Pattern[str]) -> str:
    return characters.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
