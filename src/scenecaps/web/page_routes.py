"""What only the page needs. These routes may change with any release."""

import io
import re
from typing import Any
from zipfile import ZipFile

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from scenecaps.core.graph import ImageInfo
from scenecaps.drawing.picture import draw
from scenecaps.example import EXAMPLE
from scenecaps.library.search.library import Library
from scenecaps.perception.photos import PhotoSource, open_photo
from scenecaps.pipeline import Describer
from scenecaps.web.api import Lanes, PhotoField, RecordField, read_record, reading
from scenecaps.web.guard import MAX_UPLOAD

PREVIEW_SIDE = 1600


def routes(describer: Describer, lanes: Lanes, library: Library | None) -> APIRouter:
    router = APIRouter()

    @router.get("/start")
    async def start() -> dict[str, Any]:
        shelf = None if library is None else {"name": library.path.name, "photos": len(library)}
        return {"vocabulary": describer.vocabulary, "library": shelf, "maxUpload": MAX_UPLOAD}

    @router.get("/example")
    async def example() -> Response:
        return FileResponse(EXAMPLE)

    @router.post("/preview")
    async def preview(photo: PhotoField) -> Response:
        """Browsers differ on HEIC, TIFF and rotation, so the page shows what the models saw."""
        return await lanes.with_photo(lambda: reading(photo, lambda data: upright_jpeg(data, PREVIEW_SIDE)))

    @router.post("/drawing")
    async def drawing(record: RecordField, photo: PhotoField) -> Response:
        def work() -> Response:
            image, file = reading(photo, lambda data: open_photo(data, PREVIEW_SIDE // 2).image), io.BytesIO()
            draw(read_record(record), image).save(file, "PNG")
            return Response(file.getvalue(), media_type="image/png")

        return await lanes.with_photo(work)

    @router.post("/bundle")
    async def bundle(record: RecordField, photo: PhotoField) -> Response:
        """The record and its photo, laid out as `train` reads them."""

        def work() -> Response:
            graph, file = read_record(record), io.BytesIO()
            name = (
                re.sub(r"[^\w. -]", "_", re.split(r"[/\\]", photo.filename or "")[-1]).strip(". ") or "photo"
            )
            graph.image = (graph.image or ImageInfo()).model_copy(update={"path": name})
            with ZipFile(file, "w") as archive:
                archive.writestr(f"{name}.jsonl", f"{graph.to_json()}\n")
                archive.writestr(name, photo.file.read())
            return Response(file.getvalue(), media_type="application/zip")

        return await lanes.with_photo(work)

    return router


def upright_jpeg(photo: PhotoSource, side: int) -> Response:
    image, file = open_photo(photo, side).image, io.BytesIO()
    image.thumbnail((side, side))
    image.save(file, "JPEG", quality=88)
    return Response(file.getvalue(), media_type="image/jpeg")
