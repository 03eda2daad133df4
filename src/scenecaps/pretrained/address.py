"""A narrator's URL: `http[s]://[user:password@]host[:port][/path][?query][#model]`."""

import re
from pathlib import Path
from string import punctuation
from urllib.parse import SplitResult, quote, unquote, urlsplit

from scenecaps.core.errors import ModelError, printable

CHAT = "/chat/completions"
_HOST_AND_PORT = re.compile(r"[^/\\]+:\d+(?:[/?#]|$)")


class Address:
    def __init__(self, url: str) -> None:
        self.shown = without_secrets(url)
        if not (parts := _split(url)):
            raise ModelError(
                f"{self.shown}: a narrator's URL is like http://localhost:11434#MODEL, "
                "with any punctuation in a password percent-encoded"
            )
        self.is_secure = parts.scheme == "https"
        self.host, self.port = parts.hostname or "", parts.port or (443 if self.is_secure else 80)
        self.user, self.password = unquote(parts.username or ""), unquote(parts.password or "")
        self.query, self.model = parts.query, unquote(parts.fragment)
        self._base = _base(parts.path.rstrip("/"))

    def target(self, route: str) -> str:
        """What the request line asks for."""
        return quote(self._base + route + (f"?{self.query}" if self.query else ""), safe=punctuation)


def is_address(name: str) -> bool:
    """A mistyped one too: taken for a model's name, it would be sent to the hub with its password."""
    return "://" in name or bool(_HOST_AND_PORT.match(name) and not Path(name).is_dir())


def without_secrets(url: str) -> str:
    if parts := _split(url):
        return printable(parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl())
    # With no sure structure, a secret may be anywhere before the last "@" or after the first "?".
    scheme = found[0] if (found := re.match(r"\w+://", url)) else ""
    return printable(scheme + url.partition("?")[0][max(url.rfind("@") + 1, len(scheme)) :])


def _split(url: str) -> SplitResult | None:
    try:
        url.encode()
        parts = urlsplit(url.strip())
        is_whole = parts.scheme in ("http", "https") and parts.port != 0
        host = (parts.hostname or "").encode("idna").decode()
    except ValueError:
        return None
    # An "@" after the host means that a "/" or "?" in a password has ended the host early.
    is_whole = is_whole and "@" not in parts.path + parts.query
    return parts if is_whole and re.fullmatch(r"[\w.:%-]+", host) else None


def _base(path: str) -> str:
    """Servers' documentation gives the root, the root and /v1, or the whole route."""
    if path.endswith(CHAT):
        return path.removesuffix(CHAT)
    return path if re.search(r"/v\d", path) else f"{path}/v1"
