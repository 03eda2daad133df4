"""Listening, and putting the routes together."""

import logging
import mimetypes
import socket
from pathlib import Path
from typing import TYPE_CHECKING

import uvicorn
from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles

import scenecaps
from scenecaps.core.errors import Busy, ModelError, ScenecapsError, explain
from scenecaps.library.changes import Conflict
from scenecaps.library.library import Absent, Library
from scenecaps.web import api, correction_routes, library_routes, look_alike_routes, page_routes
from scenecaps.web.access import Access
from scenecaps.web.guard import Guard, is_loopback

if TYPE_CHECKING:
    from scenecaps.pipeline import Describer

logger = logging.getLogger(__name__)

STATIC = Path(__file__).parent / "static"
# Windows takes these from its registry, where programs often leave text/plain, and browsers then refuse them.
_TYPES = {"text/javascript": ".js", "text/css": ".css", "text/html": ".html", "image/svg+xml": ".svg"}
_STATUSES: dict[type, int] = {ModelError: 500, Absent: 404, Busy: 409, Conflict: 412}


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        cause = explain(error).partition(" (while")[0]
        raise ScenecapsError(f"cannot listen on {host}, port {port}: {cause}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(
    listener: socket.socket,
    describer: "Describer",
    token: str | None,
    library: Library | None,
) -> None:
    host, port = listener.getsockname()[:2]
    describer.warm_up()
    # A new word loads the text model, which would hold up the first edit.
    describer.caption(scenecaps.SceneGraph.from_record({"objects": ["a first new word"]}))
    if library is not None:
        with library.reading() as snapshot:
            snapshot.search("a first query")
    app = create_app(describer, token=token, local=is_loopback(host), library=library)
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}/"
    if access := app.state.access:
        address += f"?token={access.token if access.is_made else 'YOUR-TOKEN'}"
    logger.info("Open %s (Ctrl-C stops the server)", address)
    uvicorn.Server(uvicorn.Config(app, log_level="warning", proxy_headers=False)).run([listener])


def create_app(
    describer: "Describer",
    *,
    token: str | None = None,
    local: bool = True,
    library: Library | None = None,
) -> FastAPI:
    # FastAPI's own docs pages load their scripts from other sites.
    app = FastAPI(title="scenecaps", version=scenecaps.__version__, docs_url=None, redoc_url=None)
    # Loopback is open to every user of this machine, and a library is one user's.
    app.state.access = Access(token) if token else None if library is None else Access.made()
    app.add_middleware(Guard, access=app.state.access, local=local)
    for kind in (ScenecapsError, RequestValidationError):
        app.add_exception_handler(kind, _refusal)
    lanes, bearer = (
        api.Lanes(),
        [Depends(HTTPBearer(auto_error=False))] if token else [],
    )  # the guard checks it
    for kind_name, suffix in _TYPES.items():
        mimetypes.add_type(kind_name, suffix)
    app.include_router(api.routes(describer, lanes), prefix="/api", dependencies=bearer)
    app.include_router(
        page_routes.routes(describer, lanes, has_library=library is not None),
        prefix="/page",
        include_in_schema=False,
    )
    if library is not None:
        for router in (
            library_routes.routes(library, describer, lanes),
            correction_routes.routes(library, describer),
            look_alike_routes.routes(library, describer),
        ):
            app.include_router(router, prefix="/page", include_in_schema=False)
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return app


async def _refusal(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        field, cause = first["loc"][-1], first["msg"].removeprefix("Value error, ").lower()
        if cause.startswith("expected uploadfile"):
            cause = "a file is needed, and this is text; curl sends a file with @ before its name"
        error = ScenecapsError(f"{field}: {cause}")
    detail = str(error).encode(errors="backslashreplace").decode()
    return JSONResponse({"detail": detail}, _STATUSES.get(type(error), 422))
