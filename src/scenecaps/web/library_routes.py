"""The page's routes for `--library`. A request names a record by its number, and never a file."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Header, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse

from scenecaps.core.errors import ScenecapsError
from scenecaps.library.search.index import Hit
from scenecaps.library.search.library import Library
from scenecaps.perception.photos import SUFFIXES, find_photo
from scenecaps.web.api import answer, read_record
from scenecaps.web.page_routes import upright_jpeg

PAGE, MAX_HITS = 60, 6000
THUMBNAIL_SIDE = 400


def routes(library: Library, photos: Path | None) -> APIRouter:
    router = APIRouter(prefix="/library")

    def checked(number: int) -> int:
        if not 0 <= number < len(library):
            raise HTTPException(404, f"the library has no photo {number}")
        return number

    def file_of(number: int) -> Path:
        image = library[checked(number)].image
        path = find_photo((image and image.path) or "", photos)
        if path.suffix.lower() not in SUFFIXES or not path.is_file():
            raise HTTPException(404, f"{path}: no such photo; --photos says where relative paths start")
        return path

    @router.get("")
    def search(q: str = "", start: Annotated[int, Query(ge=0)] = 0) -> dict[str, Any]:
        if q.strip():
            hits = library.search(q, min(start + PAGE + 1, MAX_HITS))[start:]
        else:
            hits = [Hit(number, 1.0, "") for number in range(start, min(start + PAGE + 1, len(library)))]
        return {"hits": [_card(library, hit) for hit in hits[:PAGE]], "more": len(hits) > PAGE}

    @router.get("/{number}")
    def record(number: int) -> Response:
        return answer(library[checked(number)], {"ETag": library.version(number)})

    @router.put("/{number}")
    async def save(number: int, request: Request, if_match: Annotated[str, Header()]) -> Response:
        graph = read_record(await request.body())
        try:
            await run_in_threadpool(library.save, checked(number), graph, if_match)
        except ScenecapsError as error:
            raise HTTPException(409, str(error)) from error
        return record(number)

    @router.get("/{number}/photo")
    def photo(number: int) -> Response:
        return FileResponse(file_of(number))

    @router.get("/{number}/thumbnail")
    def thumbnail(number: int) -> Response:
        return upright_jpeg(file_of(number), THUMBNAIL_SIDE)

    return router


def _card(library: Library, hit: Hit) -> dict[str, Any]:
    graph = library[hit.graph]
    texts = {"path": graph.image and graph.image.path, "caption": graph.caption and graph.caption.text}
    shown = {key: (text or "").encode(errors="replace").decode() for key, text in texts.items()}
    return {"number": hit.graph, "match": hit.match, **shown}
