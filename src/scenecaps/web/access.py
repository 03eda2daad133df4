"""The token: a header for programs, and a cookie for browsers."""

import hashlib
import hmac
import re
import secrets
from dataclasses import dataclass
from typing import Self

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

TOKEN = re.compile(r"[\w.-]+", re.ASCII)
_OPEN_TO_ALL = ("/base.css", "/icon.svg")  # for the page that asks for the token
_ADVICE = "this server needs its token: send Authorization: Bearer TOKEN, or open /?token=TOKEN"
_WHERE_MADE = (
    "scenecaps serve makes a new token each time it starts. Open the address that it printed in its terminal."
)
_ASKING = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>scenecaps</title>
<link rel="icon" href="{up}icon.svg">
<link rel="stylesheet" href="{up}base.css">
<form id="welcome">
  <h2>This server needs its token</h2>
  <p role="alert">{words}</p>
  <p><input name="token" type="password" aria-label="Token" placeholder="Token or address" required autofocus>
    <button class="primary">Open</button></p>
</form>
</html>
"""


@dataclass(frozen=True)
class Access:
    token: str
    is_made: bool = False  # at this start, for a library. It then guards the page and leaves the API open

    @classmethod
    def made(cls) -> Self:
        return cls(secrets.token_hex(24), is_made=True)

    def refusal(self, request: Request) -> Response | None:
        """The answer for a request that may not pass, or that brings the token in its address."""
        path, typed = request.scope["path"], request.query_params.get("token")
        if not self._guards(path):
            return None
        cookie, value = self._cookie(request)
        pasted = (typed or "").rpartition("token=")[2].strip()  # the whole address will do
        if request.method == "GET" and path in ("/", "/docs", "/docs/") and _is_equal(pasted, self.token):
            entry = RedirectResponse("docs/" if path == "/docs" else "./", 303)
            is_tls = request.headers.get("x-forwarded-proto") == "https"
            entry.set_cookie(cookie, value, httponly=True, samesite="lax", secure=is_tls)
            return entry
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if (
            _is_equal(bearer, self.token)
            if scheme.lower() == "bearer"
            else _is_equal(request.cookies.get(cookie), value)
        ):
            return None
        headers = {"WWW-Authenticate": "Bearer"}
        if "text/html" not in request.headers.get("accept", ""):
            return JSONResponse({"detail": _WHERE_MADE if self.is_made else _ADVICE}, 401, headers)
        words = _WHERE_MADE if self.is_made else "It was set when the server was started."
        if typed is not None:
            words = f"That token is wrong. {words}" if self.is_made else "That token is wrong."
        return HTMLResponse(_ASKING.format(up="../" * (path.count("/") - 1), words=words), 401, headers)

    def _guards(self, path: str) -> bool:
        return (path == "/" or path.startswith("/page/")) if self.is_made else path not in _OPEN_TO_ALL

    def _cookie(self, request: Request) -> tuple[str, str]:
        """A browser sends a host's cookies to all its ports, so each server has its own, and not the token.

        The name does not depend on the token, so that a restart replaces the cookie and they do not pile up.
        """
        host, (_, port) = request.headers.get("host", ""), request.scope["server"]
        name = hashlib.sha256(f"{host} {port}".encode()).hexdigest()[
            :8
        ]  # a proxy may give two servers one Host
        return f"scenecaps-{name}", hmac.new(self.token.encode(), host.encode(), "sha256").hexdigest()


def _is_equal(text: str | None, secret: str) -> bool:
    return hmac.compare_digest((text or "").encode(errors="replace"), secret.encode())
