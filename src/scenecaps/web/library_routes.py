"""The page's routes for `--library`. A request names a record by its key, and never a file."""

import hashlib
import os
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from fastapi import APIRouter, Header, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse

from scenecaps.core import boxes, image_vector
from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import ImageInfo, SceneGraph
from scenecaps.library import changes
from scenecaps.library.correcting import Corrector
from scenecaps.library.library import Hit, Library, key_of, version_of
from scenecaps.library.rule_file import read_rules
from scenecaps.library.search.facets import counted
from scenecaps.library.tagging import TagReader, owned
from scenecaps.photos.identity import photo_stamp
from scenecaps.photos.suffixes import PHOTOS
from scenecaps.pipeline import Describer
from scenecaps.web.api import Lanes, PhotoField, read_record, reading
from scenecaps.web.page_records import as_json, for_the_page, with_exact_integers
from scenecaps.web.page_routes import preview_of
from scenecaps.web.thumbnails import card_picture, object_picture

PAGE, MAX_HITS = 60, 6000
MAX_FACETS = 300  # values of one kind


def routes(library: Library, describer: Describer, lanes: Lanes) -> APIRouter:
    router = APIRouter(prefix="/library")

    def found(key: str) -> Hit:
        with library.reading() as snapshot:
            return snapshot.find(key)

    def file_of(hit: Hit) -> Path:
        path = hit.photo
        if not path or path.suffix.lower() not in PHOTOS:
            raise HTTPException(404, "the photo is gone; --photos says where relative paths start")
        return path

    @lru_cache(maxsize=1)
    def described(data: bytes) -> SceneGraph:
        """The page sends a photo again and again while another command holds the library."""
        return describer.describe(data)

    def as_the_owners(data: bytes, name: str) -> SceneGraph:
        """With the photo's tags and the library's rules. Tags are read from a file."""
        graph, corrector = described(data), Corrector(read_rules(library.path), lambda: describer)
        with TemporaryDirectory() as folder:
            (copy := Path(folder, changes.file_name(name, ""))).write_bytes(data)
            return owned(graph.model_copy(deep=True), copy, TagReader(only_faces=False), corrector)[0]

    def picture(request: Request, hit: Hit, draw: Callable[[Path], bytes]) -> Response:
        """The grid asks again for whatever scrolls back into view."""
        file = file_of(hit)
        stamp = ascii([photo_stamp(file), hit.graph.image, version_of(hit.graph)])
        headers = {"ETag": f'"{hashlib.sha256(stamp.encode()).hexdigest()[:16]}"'}
        if request.headers.get("if-none-match") == headers["ETag"]:
            return Response(status_code=304, headers=headers)
        return Response(draw(file), media_type="image/jpeg", headers=headers)

    def opened(graph: SceneGraph, **more: str | None) -> Response:
        entry = {"key": key_of(graph), "version": version_of(graph), "gone": not library.photo_of(graph)}
        return as_json(entry | {"record": for_the_page(graph)} | more)

    @router.get("")
    def search(
        q: str = "",
        review: bool = False,
        like: str = "",
        facet: Annotated[tuple[str, ...], Query(max_length=50)] = (),
        counts: bool = False,
        start: Annotated[int, Query(ge=0, le=10**9)] = 0,
        count: Annotated[int, Query(ge=1, le=MAX_HITS)] = PAGE,
    ) -> Response:
        """`like` is a record's key, and `counts` asks what the whole matches are filed under."""
        with library.reading() as snapshot:
            model = snapshot.find(like) if like else None
            vector = image_vector.direction(model.graph.image_vector) if model else None
            if model and vector is None:
                raise ScenecapsError("this record has no image vector to compare; describe --update adds it")
            results = snapshot.search(q, vector, facet, flagged=review and not q.strip())
            hits = snapshot.hits(results, count, start)
            facets = counted(snapshot.index, results.whole, MAX_FACETS) if counts else None
        sizes = {"whole": len(results.whole), "total": results.total}
        more = {"unused": results.unused, "facets": facets, "like": model and _card(model)}
        return as_json({"hits": list(map(_card, hits))} | sizes | more)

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
        return as_json(name | counts | {"stamp": library.stamp, "added": changes.added_photos(library).name})

    @router.get("/records")
    def records() -> Response:
        return FileResponse(library.path, filename=library.path.name.encode(errors="replace").decode())

    @router.post("")
    async def add(request: Request, photo: PhotoField) -> Response:
        def with_bytes(data: bytes) -> SceneGraph:
            known = changes.known(library, data, photo.filename or "")
            if known and known.photo:
                return known.graph
            graph = known.graph if known else as_the_owners(data, photo.filename or "")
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
        return FileResponse(file_of(found(key)))

    @router.get("/{key}/preview")
    def preview(key: str) -> Response:
        hit = found(key)
        return preview_of(file_of(hit), hit.graph)

    @router.get("/{key}/thumbnail")
    def thumbnail(request: Request, key: str) -> Response:
        hit = found(key)
        return picture(request, hit, lambda file: card_picture(file, hit.graph))

    @router.get("/{key}/objects/{number}")
    def crop(request: Request, key: str, number: int) -> Response:
        """An object without a box is shown by the whole photo."""
        hit = found(key)
        box = next((item.box for item in hit.graph.objects if item.id == number), None)
        part = boxes.fractions(box, hit.graph.size) if box and hit.graph.size else (0, 0, 1, 1)
        return picture(request, hit, lambda file: object_picture(file, hit.graph, part))

    return router


def _card(hit: Hit) -> dict[str, Any]:
    graph, image = hit.graph, hit.graph.image or ImageInfo()
    texts = {
        "path": image.path or image.id,
        "taken": image.taken,
        "place": image.place,
        "hasVector": bool(graph.image_vector),
        "caption": graph.caption and graph.caption.text,
    }
    grounds = {name: getattr(hit, name) for name in ("match", "whole", "by", "lacks")}
    return {"key": key_of(graph), "gone": not hit.photo, "review": graph.review, **texts, **grounds}
