"""The token: a header for programs, and a cookie for browsers."""

import hmac
import re

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

TOKEN = re.compile(r"[\w.-]+", re.ASCII)
_OPEN_TO_ALL = ("/base.css", "/icon.svg")  # for the page that asks for the token
_ADVICE = "this server needs its token: send Authorization: Bearer TOKEN, or open /?token=TOKEN"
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
  <p><input name="token" type="password" aria-label="Token" required autofocus>
    <button class="primary">Open</button></p>
</form>
</html>
"""


def unauthorised(request: Request, token: str) -> Response | None:
    path, typed = request.scope["path"], request.query_params.get("token")
    if path in _OPEN_TO_ALL:
        return None
    # A browser sends a host's cookies to all its ports, so each server has its own, which is not the token.
    secret = hmac.new(token.encode(), request.headers.get("host", "").encode(), "sha256").hexdigest()
    cookie, value = f"scenecaps-{secret[:8]}", secret[8:]
    if (
        request.method == "GET"
        and path in ("/", "/docs", "/docs/")
        and _is_equal((typed or "").strip(), token)
    ):
        entry = RedirectResponse("docs/" if path == "/docs" else "./", 303)
        is_tls = request.headers.get("x-forwarded-proto") == "https"
        entry.set_cookie(cookie, value, httponly=True, samesite="lax", secure=is_tls)
        return entry
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    if (
        _is_equal(bearer, token)
        if scheme.lower() == "bearer"
        else _is_equal(request.cookies.get(cookie), value)
    ):
        return None
    headers = {"WWW-Authenticate": "Bearer"}
    if "text/html" not in request.headers.get("accept", ""):
        return JSONResponse({"detail": _ADVICE}, 401, headers)
    words = "It was set when the server was started." if typed is None else "That token is wrong."
    return HTMLResponse(_ASKING.format(up="../" * (path.count("/") - 1), words=words), 401, headers)


def _is_equal(text: str | None, secret: str) -> bool:
    return hmac.compare_digest((text or "").encode(errors="replace"), secret.encode())
