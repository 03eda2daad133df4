"""The one exception that bad input raises, and the wording of its causes."""

from pydantic import ValidationError


class ScenecapsError(Exception):
    """A problem that the user can fix. The message is one line and names the file, if there is one."""


class ModelError(ScenecapsError):
    """A model cannot be loaded, so no further input can succeed either."""


def explain(error: BaseException) -> str:
    """One line on what a library's exception means."""
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in first["loc"])
        cause = first["msg"].removeprefix("Value error, ")
        return f"{place.lstrip('.')}: {cause}" if place else cause
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return str(error).strip().partition("\n")[0] or type(error).__name__
