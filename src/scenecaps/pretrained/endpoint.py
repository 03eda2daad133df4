"""JSON from one HTTP server, bounded in time and size.

`http.client` follows no redirect and uses no proxy, so a request reaches only the host that was named.
"""

import base64
import http.client
import json
import os
import re
import socket
import ssl
import threading
import time
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from typing import Any, TypeVar
from urllib.parse import parse_qsl

from pydantic import BaseModel, ValidationError

from scenecaps.core.errors import ModelError, explain, printable
from scenecaps.core.threads import stop_if_abandoned
from scenecaps.pretrained.address import Address

KEY_VARIABLE, TIMEOUT_VARIABLE = "SCENECAPS_NARRATOR_KEY", "SCENECAPS_NARRATOR_TIMEOUT"
TIMEOUT = 120
MAX_BYTES = 8_000_000
_QUOTED_CHARACTERS = 200

Answer = TypeVar("Answer", bound=BaseModel)


class Refused(ModelError):
    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Endpoint:
    def __init__(self, address: Address) -> None:
        self._address, self._seconds = address, _timeout()
        self._tls = ssl.create_default_context() if address.is_secure else None
        self._headers = {"Content-Type": "application/json", "User-Agent": "scenecaps"}
        if authorization := _authorization(address):
            self._headers["Authorization"] = authorization
        in_query = [value for _, value in parse_qsl(address.query)]
        secrets = {authorization.partition(" ")[2], address.password, address.query, *in_query} - {""}
        self._secrets = sorted(secrets, key=len, reverse=True)

    def deadline(self) -> float:
        """For work that starts now, however many requests it takes."""
        return time.monotonic() + self._seconds

    def ask(self, route: str, request: dict[str, Any] | None, form: type[Answer], deadline: float) -> Answer:
        """POST the request, or GET if there is none."""
        status, body = self._exchange(route, request, deadline)
        if 300 <= status < 400:
            raise self.failure("redirects elsewhere, which is not followed; name the final URL")
        if status != 200:
            advice = f"; a key goes in {KEY_VARIABLE}" if status in (401, 403) else ""
            said = self.quoted(_complaint(body))
            raise Refused(str(self.failure(f"answered {status}{said and f' ({said})'}{advice}")), status)
        if len(body) > MAX_BYTES:
            raise self.failure(f"sent more than {MAX_BYTES // 10**6} MB")
        try:
            return form.model_validate_json(body)
        except ValidationError as error:
            said = self.quoted(_complaint(body) or explain(error))
            raise self.failure(f"gave no OpenAI-style answer at {route} ({said})") from None

    def failure(self, what: str) -> ModelError:
        return ModelError(f"the narrator {self._address.shown} {what}")

    def quoted(self, text: str) -> str:
        """A server's words as part of one line. They may repeat the key that it was sent."""
        for secret in self._secrets:
            text = text.replace(secret, "***")
        line = " ".join(text.split())
        return printable(line[:_QUOTED_CHARACTERS]) + "..." * (len(line) > _QUOTED_CHARACTERS)

    def _exchange(self, route: str, request: dict[str, Any] | None, deadline: float) -> tuple[int, bytes]:
        """A socket's timeout starts anew with each byte, and misses the look-up, so another thread waits."""
        address = self._address
        connection = (
            http.client.HTTPSConnection(address.host, address.port, timeout=self._seconds, context=self._tls)
            if self._tls
            else http.client.HTTPConnection(address.host, address.port, timeout=self._seconds)
        )
        stop_if_abandoned()
        call = _Call(connection, address.target(route), request, self._headers)
        try:
            while not wait([call.answer], timeout=0.05).done:
                stop_if_abandoned()
                if time.monotonic() > deadline:
                    raise TimeoutError
            return call.answer.result()
        except TimeoutError:
            raise self.failure(f"took over {self._seconds:g} s; {TIMEOUT_VARIABLE} sets the limit") from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            what = "broke off its answer" if call.socket else "cannot be reached"
            raise self.failure(f"{what} ({self.quoted(explain(error))})") from None
        finally:
            call.hang_up()


class _Call:
    """One request, in a thread that never delays the program's exit."""

    def __init__(
        self,
        connection: http.client.HTTPConnection,
        target: str,
        request: dict[str, Any] | None,
        headers: dict[str, str],
    ) -> None:
        self.answer: Future[tuple[int, bytes]] = Future()
        self.socket: socket.socket | None = None
        self._is_over = False
        method, body = ("GET", None) if request is None else ("POST", json.dumps(request).encode())

        def run() -> None:
            try:
                with closing(connection):
                    connection.connect()
                    self.socket = connection.sock
                    if self._is_over:
                        return
                    with suppress(ConnectionError):  # a server may refuse before it has read the photo
                        connection.request(method, target, body, headers)
                    with connection.getresponse() as response:
                        self.answer.set_result((response.status, _body(response)))
            except Exception as error:
                self.answer.set_exception(error)

        threading.Thread(target=run, daemon=True).start()

    def hang_up(self) -> None:
        """This ends the thread's wait, and tells the server to stop writing."""
        self._is_over = True
        if self.socket and not self.answer.done():
            with suppress(OSError):
                self.socket.shutdown(socket.SHUT_RDWR)


def _body(response: http.client.HTTPResponse) -> bytes:
    body = bytearray()
    while len(body) <= MAX_BYTES and (part := response.read1(2**16)):
        body += part
    return bytes(body)


def _complaint(body: bytes) -> str:
    """Servers put it in `error.message`, `error`, `message` or `detail`."""
    try:
        said = json.loads(body)
    except (ValueError, RecursionError):
        return ""
    for key in ("error", "message", "detail"):
        if isinstance(said, dict):
            said = said.get(key, said)
    return said if isinstance(said, str) else ""


def _authorization(address: Address) -> str:
    if address.user or address.password:
        return "Basic " + base64.b64encode(f"{address.user}:{address.password}".encode()).decode()
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not re.fullmatch(r"[ -~]*", key):
        raise ModelError(f"{KEY_VARIABLE}: a key is one line of ASCII")
    return key and f"Bearer {key}"


def _timeout() -> float:
    with suppress(ValueError):
        if 0 < (seconds := float(os.environ.get(TIMEOUT_VARIABLE) or TIMEOUT)) <= 86_400:
            return seconds
    raise ModelError(f"{TIMEOUT_VARIABLE}: is a number of seconds, above 0 and up to a day")
