"""What only the page needs. These routes may change with any release."""

import io
from base64 import b64encode
from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response, UploadFile
from fastapi.responses import FileResponse

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph, json_line
from scenecaps.drawing.picture import draw
from scenecaps.edits.retyping import retyped
from scenecaps.example import EXAMPLE
from scenecaps.photos.identity import as_described
from scenecaps.photos.pixels import PhotoSource, open_photo
from scenecaps.pipeline import Describer
from scenecaps.web import bundles
from scenecaps.web.api import Lanes, PhotoField, RecordField, read_record, reading
from scenecaps.web.guard import MAX_UPLOAD
from scenecaps.web.page_records import for_the_page

PREVIEW_SIDE = 1600


def routes(describer: Describer, lanes: Lanes, *, has_library: bool) -> APIRouter:
    router = APIRouter()

    @router.get("/start")
    async def start() -> dict[str, Any]:
        return {"vocabulary": describer.vocabulary, "hasLibrary": has_library, "maxUpload": MAX_UPLOAD}

    @router.get("/example")
    async def example() -> Response:
        return FileResponse(EXAMPLE)

    @router.post("/preview")
    async def preview(request: Request, photo: PhotoField, record: UploadFile | None = None) -> Response:
        """Browsers differ on HEIC, TIFF and rotation, so the page shows what the models saw."""

        def work() -> Response:
            graph = read_record(record) if record else None
            return reading(photo, lambda data: preview_of(data, graph))

        return await lanes.with_photo(request, work)

    @router.post("/drawing")
    async def drawing(request: Request, record: RecordField, photo: PhotoField) -> Response:
        def work() -> Response:
            opened, file = reading(photo, lambda data: open_photo(data, PREVIEW_SIDE // 2)), io.BytesIO()
            graph = read_record(record)
            draw(graph, as_described(opened, graph).image).save(file, "PNG")
            return Response(file.getvalue(), media_type="image/png")

        return await lanes.with_photo(request, work)

    @router.post("/retype")
    async def retype(
        request: Request,
        record: RecordField,
        text: Annotated[str, Form()],
        first_id: Annotated[int, Form()] = 0,
    ) -> Response:
        """The record as it would be with this text for its caption, and the changes in words."""

        def work() -> str:
            graph, changes = retyped(read_record(record), text, describer.parse, first_id)
            listed = [change._asdict() for change in changes]
            return json_line({"record": graph.model_dump(exclude_none=True), "changes": listed})

        return Response(await lanes.with_record(request, work), media_type="application/json")

    @router.post("/bundle")
    async def bundle(request: Request, record: list[UploadFile], photo: list[UploadFile]) -> Response:
        """An empty file stands for the photo of a record that has none."""

        def work() -> bytes:
            photos = ((one.filename or "", one.file.read()) if one.size else None for one in photo)
            return bundles.packed(zip(map(read_record, record), photos, strict=False))

        return Response(await lanes.with_photo(request, work), media_type="application/zip")

    @router.post("/unpack")
    async def unpack(request: Request, file: UploadFile) -> Response:
        def work() -> str:
            try:
                found = bundles.unpacked(file.file.read())
            except ScenecapsError as error:
                raise ScenecapsError(f"{file.filename}: {error}") from error
            items = [
                {
                    "record": for_the_page(graph),
                    "photo": photo and b64encode(photo[1]).decode(),
                }
                for graph, photo in found
            ]
            return json_line({"items": items})

        return Response(await lanes.with_photo(request, work), media_type="application/json")

    return router


def preview_of(photo: PhotoSource, graph: SceneGraph | None) -> Response:
    opened, file = open_photo(photo, PREVIEW_SIDE), io.BytesIO()
    image = (as_described(opened, graph) if graph else opened).image
    image.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE))
    image.save(file, "JPEG", quality=88)
    return Response(file.getvalue(), media_type="image/jpeg")
