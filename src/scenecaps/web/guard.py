"""What a request must pass before its body is read."""

import ipaddress
import re
from collections import Counter

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from scenecaps.web.access import Access

MAX_UPLOAD, MAX_RECORD = 100_000_000, 1_000_000  # bytes
MAX_WAITING = 16  # requests with a photo, and as many without, from their first byte to their answer
_WITHOUT_PHOTO = ("/api/caption", "/page/library/lookup", "/page/corrections/")
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


class Guard:
    def __init__(self, app: ASGIApp, access: Access | None, local: bool) -> None:
        self._app, self._access = app, access
        self._checks_host = local and (access is None or access.is_made)  # where some routes need no token
        self._waiting: Counter[int] = Counter()  # by the limit on the body

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope)
        is_record = scope["path"].startswith(_WITHOUT_PHOTO) or request.method == "PUT"
        limit = 0 if request.method in ("GET", "HEAD") else MAX_RECORD if is_record else MAX_UPLOAD
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, _too_large(limit))
            return message

        async def marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        early = self._stranger(request) or (self._access.refusal(request) if self._access else None)
        if early := early or self._too_much(request, limit):
            return await early(scope, receive, marked)
        self._waiting[limit] += 1
        try:
            await self._app(scope, counted, marked)
        except ClientDisconnect:
            pass  # it left in the middle of its body, so nobody waits for an answer
        finally:
            self._waiting[limit] -= 1

    def _stranger(self, request: Request) -> Response | None:
        """Another site can make a browser call this machine, even under that site's own name."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if self._checks_host and not is_loopback(re.sub(r":\d+$", "", host)):
            return _refusal(403, "the Host header does not name this machine; use localhost or 127.0.0.1")
        is_own = request.headers.get("sec-fetch-site") == "same-origin"  # a proxy may have changed the Host
        if origin is not None and not is_own and origin not in (f"http://{host}", f"https://{host}"):
            return _refusal(403, "the Origin header names another site")
        return None

    def _too_much(self, request: Request, limit: int) -> Response | None:
        if limit and int(request.headers.get("content-length", 0)) > limit:
            return _refusal(413, _too_large(limit))
        if limit and self._waiting[limit] >= MAX_WAITING:
            return _refusal(503, "the server is busy; try again shortly", {"Retry-After": "2"})
        return None


def _too_large(limit: int) -> str:
    return f"the request is too large; the limit is {limit // 10**6} MB"


def _refusal(status: int, cause: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"detail": cause}, status, headers)
