"""The page's routes for `--library`. A request names a record by its key, and never a file."""

import hashlib
import os
from bisect import bisect_left, bisect_right
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Header, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse

from scenecaps.core.graph import SceneGraph, json_line
from scenecaps.library import changes
from scenecaps.library.library import Hit, Library, key_of, version_of
from scenecaps.photos.suffixes import PHOTOS
from scenecaps.pipeline import Describer
from scenecaps.web.api import Lanes, PhotoField, read_record, reading
from scenecaps.web.page_records import for_the_page, with_exact_integers
from scenecaps.web.page_routes import PREVIEW_SIDE, upright_jpeg

PAGE, MAX_HITS = 60, 6000
THUMBNAIL_SIDE = 400


def routes(library: Library, describer: Describer, lanes: Lanes) -> APIRouter:
    router = APIRouter(prefix="/library")

    def found(key: str) -> Hit:
        with library.reading() as snapshot:
            return snapshot.find(key)

    def file_of(key: str) -> Path:
        path = found(key).photo
        if not path or path.suffix.lower() not in PHOTOS:
            raise HTTPException(404, "the photo is gone; --photos says where relative paths start")
        return path

    @lru_cache(maxsize=1)
    def described(data: bytes) -> SceneGraph:
        """The page sends a photo again and again while another command holds the library."""
        return describer.describe(data)

    def opened(graph: SceneGraph, **more: str | None) -> Response:
        entry = {"key": key_of(graph), "version": version_of(graph), "gone": not library.photo_of(graph)}
        return _json(entry | {"record": for_the_page(graph)} | more)

    @router.get("")
    def search(
        q: str = "",
        review: bool = False,
        start: Annotated[int, Query(ge=0, le=10**9)] = 0,
        count: Annotated[int, Query(ge=1, le=MAX_HITS)] = PAGE,
    ) -> Response:
        with library.reading() as snapshot:
            results = snapshot.search(q, flagged=review and not q.strip())
            hits = snapshot.hits(results, count, start)
        return _json({"hits": list(map(_card, hits)), "more": results.total > start + count})

    @router.get("/state")
    def state() -> Response:
        """The page asks for it often, and loads the rest again when `stamp` has changed."""
        with library.reading() as snapshot:
            counts = {
                "photos": len(snapshot),
                "flagged": len(snapshot.flagged),
                "problems": library.problems[:3],
            }
        name = {
            "name": library.path.name,
            "id": hashlib.sha256(os.fsencode(library.path.resolve())).hexdigest()[:12],
        }
        return _json(name | counts | {"stamp": library.stamp, "added": changes.added_photos(library).name})

    @router.get("/records")
    def records() -> Response:
        return FileResponse(library.path, filename=library.path.name.encode(errors="replace").decode())

    @router.post("")
    async def add(request: Request, photo: PhotoField) -> Response:
        def with_bytes(data: bytes) -> SceneGraph:
            known = changes.known(library, data, photo.filename or "")
            if known and known.photo:
                return known.graph
            graph = known.graph if known else described(data).model_copy(deep=True)
            graph = changes.add(library, data, photo.filename or "", graph)
            described.cache_clear()
            return graph

        return opened(await lanes.with_photo(request, lambda: reading(photo, with_bytes)))

    @router.post("/lookup")
    async def look_up(request: Request) -> Response:
        """The library's own record of the photo that a downloaded record is of."""
        graph = read_record(await request.body())
        return opened((await run_in_threadpool(found, str(getattr(graph.image, "key", key_of(graph))))).graph)

    @router.get("/{key}")
    def record(key: str) -> Response:
        return opened(found(key).graph)

    @router.put("/{key}")
    async def save(key: str, request: Request, if_match: Annotated[str, Header()]) -> Response:
        edited = with_exact_integers(
            read_record(await request.body()), (await run_in_threadpool(found, key)).graph
        )
        graph = await run_in_threadpool(changes.save, library, key, edited, if_match)
        return opened(graph, problem=await run_in_threadpool(changes.follow, graph, library.photo_of(graph)))

    @router.get("/{key}/queue")
    def queue(key: str) -> dict[str, Any]:
        """The flagged records before and after this one, which need not be flagged itself."""
        with library.reading() as snapshot:
            flagged, number = snapshot.flagged, snapshot.find(key).number
            before, after = bisect_left(flagged, number), bisect_right(flagged, number)
            others = [*flagged[after:], *flagged[:before]]
            ends = [key_of(snapshot[others[end]].graph) if others else None for end in (0, -1)]
        return {
            "next": ends[0],
            "previous": ends[1],
            "place": after * (after > before),
            "total": len(flagged),
        }

    @router.get("/{key}/photo")
    def photo(key: str) -> Response:
        return FileResponse(file_of(key))

    @router.get("/{key}/preview")
    def preview(key: str) -> Response:
        return upright_jpeg(file_of(key), PREVIEW_SIDE)

    @router.get("/{key}/thumbnail")
    def thumbnail(key: str) -> Response:
        return upright_jpeg(file_of(key), THUMBNAIL_SIDE)

    return router


def _json(content: dict[str, Any]) -> Response:
    """A file's name need not be UTF-8."""
    return Response(json_line(content), media_type="application/json")


def _card(hit: Hit) -> dict[str, Any]:
    graph = hit.graph
    texts = {
        "path": graph.image and (graph.image.path or graph.image.id),
        "caption": graph.caption and graph.caption.text,
    }
    grounds = {name: getattr(hit, name) for name in ("match", "whole", "by", "lacks")}
    return {"key": key_of(graph), "gone": not hit.photo, "review": graph.review, **texts, **grounds}
