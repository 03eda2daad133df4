"""The one exception that bad input raises, and the wording of its causes."""


class ScenecapsError(Exception):
    """A problem that the user can fix. The message is one line and names the file, if there is one."""


class ModelError(ScenecapsError):
    """A model cannot be loaded, so no further input can succeed either."""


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
    """A label or file name must not break the line or steer the terminal."""
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)
