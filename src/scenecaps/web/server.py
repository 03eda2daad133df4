"""Listening, and putting the routes together."""

import logging
import socket
from pathlib import Path
from typing import TYPE_CHECKING

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

import scenecaps
from scenecaps.core.errors import ModelError, ScenecapsError, explain
from scenecaps.library.search.library import Library
from scenecaps.web.guard import Guard, is_loopback

if TYPE_CHECKING:
    from scenecaps.pipeline import Describer

logger = logging.getLogger(__name__)

STATIC = Path(__file__).parent / "static"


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
    photos: Path | None,
) -> None:
    host, port = listener.getsockname()[:2]
    describer.warm_up()
    # A new word loads the text model, which would hold up the first edit.
    describer.caption(scenecaps.SceneGraph.from_record({"objects": ["a first new word"]}))
    if library is not None:
        library.warm_up()
    app = create_app(describer, token=token, local=is_loopback(host), library=library, photos=photos)
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}/"
    logger.info("Open %s%s; Ctrl-C stops it", address, "?token=YOUR-TOKEN" if token else "")
    uvicorn.Server(uvicorn.Config(app, log_level="warning", proxy_headers=False)).run([listener])


def create_app(
    describer: "Describer",
    *,
    token: str | None = None,
    local: bool = True,
    library: Library | None = None,
    photos: Path | None = None,
) -> FastAPI:
    from scenecaps.web import api, library_routes, page_routes  # they import torch

    # FastAPI's own docs pages load their scripts from other sites.
    app = FastAPI(title="scenecaps", version=scenecaps.__version__, docs_url=None, redoc_url=None)
    app.add_middleware(Guard, token=token, local=local)
    for kind in (ScenecapsError, RequestValidationError):
        app.add_exception_handler(kind, _refusal)
    lanes = api.Lanes()
    app.include_router(api.routes(describer, lanes), prefix="/api")
    app.include_router(page_routes.routes(describer, lanes, library), prefix="/page", include_in_schema=False)
    if library is not None:
        app.include_router(library_routes.routes(library, photos), prefix="/page", include_in_schema=False)
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return app


async def _refusal(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        error = ScenecapsError(f"{first['loc'][-1]}: {first['msg'].removeprefix('Value error, ').lower()}")
    detail = str(error).encode(errors="backslashreplace").decode()
    return JSONResponse({"detail": detail}, 500 if isinstance(error, ModelError) else 422)
