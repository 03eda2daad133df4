"""The public routes. Each answers with the record that the command of its name prints."""

import asyncio
import io
import json
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, File, Form, HTTPException, Query, Request, Response, UploadFile
from pydantic import BaseModel

import scenecaps
from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import Detail, ImageInfo, SceneGraph, without_place
from scenecaps.core.threads import run_until
from scenecaps.formats.common.json_stream import json_values
from scenecaps.perception.batches import MAX_THREADS
from scenecaps.pipeline import Describer
from scenecaps.pretrained.devices import cpu_threads
from scenecaps.web.guard import MAX_RECORD

Result = TypeVar("Result")
PhotoField = Annotated[
    UploadFile, File(description="A JPEG, JPEG XL, PNG, WebP, AVIF, HEIC, TIFF, BMP, GIF or camera raw file.")
]
RecordField = Annotated[UploadFile | str, File(description="A record, as a file or as text.")]
_DETAIL = "One sentence, or as many as say the whole graph."
_MIN_SCORE = "Leave out what is less sure than this."
_REWRITE = "Replace a caption that a person wrote, too."
InQuery = Annotated[Detail | None, Query(description=_DETAIL)]
RewriteInQuery = Annotated[bool, Query(description=_REWRITE)]


class Refusal(BaseModel):
    detail: str


class Health(BaseModel):
    status: str
    version: str
    model: str


_CAUSES = {
    413: "The request is too large.",
    422: "The photo, record or text is bad; `detail` says why.",
    503: "Too many requests are waiting. Try again after `Retry-After` seconds.",
}
_ANSWERS: dict[str, Any] = {
    "response_model": SceneGraph,
    "responses": {status: {"model": Refusal, "description": cause} for status, cause in _CAUSES.items()},
}
_RECORD_BODY = {
    "required": True,
    "content": {"application/json": {"schema": {"$ref": "#/components/schemas/SceneGraph"}}},
}


class Lanes:
    """Captions have a thread of their own, so that an edit does not wait for other people's photos."""

    def __init__(self) -> None:
        self._photos = ThreadPoolExecutor(min(cpu_threads(), MAX_THREADS))
        self._records = ThreadPoolExecutor(1)

    async def with_photo(self, request: Request, work: Callable[[], Result]) -> Result:
        return await _unless_abandoned(request, self._photos, work)

    async def with_record(self, request: Request, work: Callable[[], Result]) -> Result:
        return await _unless_abandoned(request, self._records, work)


async def _unless_abandoned(request: Request, lane: ThreadPoolExecutor, work: Callable[[], Result]) -> Result:
    """The body has been read, so the next message says that the client has left."""
    abandoned = threading.Event()
    result = asyncio.wrap_future(lane.submit(run_until, abandoned, work))
    leaving = asyncio.ensure_future(request.receive())
    either: list[asyncio.Future[Any]] = [result, leaving]
    await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
    leaving.cancel()
    if result.cancel():
        abandoned.set()
        raise HTTPException(499, "the client has left")
    return result.result()


def routes(describer: Describer, lanes: Lanes) -> APIRouter:
    router = APIRouter()

    @router.post("/describe", **_ANSWERS)
    async def describe(
        request: Request,
        photo: PhotoField,
        detail: InQuery = None,
        field: Annotated[Detail | None, Form(alias="detail", description=_DETAIL)] = None,
        words: Annotated[str, Form(description="Further things to look for, one a line.")] = "",
        min_score: Annotated[float | None, Query(ge=0, le=1, description=_MIN_SCORE)] = None,
        least: Annotated[float | None, Form(alias="min_score", ge=0, le=1, description=_MIN_SCORE)] = None,
    ) -> Response:
        """Photo to scene graph and caption. `image.path` is the upload's name."""
        chosen: dict[str, Any] = {
            "detail": field or detail,
            "words": words.removeprefix("\ufeff").splitlines() or None,
        }
        chosen["min_score"] = min_score if least is None else least
        given = {name: value for name, value in chosen.items() if value is not None}

        def work() -> SceneGraph:
            graph = reading(photo, partial(describer.describe, **given))
            return _with_path(graph, photo.filename)

        return answer(await lanes.with_photo(request, work))

    @router.post("/caption", openapi_extra={"requestBody": _RECORD_BODY}, **_ANSWERS)
    async def caption(request: Request, detail: InQuery = None, rewrite: RewriteInQuery = False) -> Response:
        """Graph to caption. No photo is read."""
        body = await request.body()
        write = partial(describer.caption, detail=detail, rewrite=rewrite)
        return answer(await lanes.with_record(request, lambda: _blind(write, read_record(body))))

    @router.post("/relate", **_ANSWERS)
    async def relate(
        request: Request,
        record: RecordField,
        photo: Annotated[UploadFile | None, File()] = None,
        rewrite: RewriteInQuery = False,
        field: Annotated[bool, Form(alias="rewrite", description=_REWRITE)] = False,
    ) -> Response:
        """Keep the record's objects and whatever has no score, and predict the rest afresh."""

        def related(graph: SceneGraph) -> SceneGraph:
            work = partial(describer.relate, graph, rewrite=rewrite or field)
            return reading(photo, work) if photo else work()

        return answer(await lanes.with_photo(request, lambda: _blind(related, read_record(record))))

    @router.post("/check", **_ANSWERS)
    async def check(
        request: Request,
        photo: PhotoField,
        text: Annotated[str, Form(description="A sentence or a few, such as alt text.")],
    ) -> Response:
        """The text's graph, placed in the photo and scored. `review` names what is not borne out."""

        def work() -> SceneGraph:
            return _with_path(reading(photo, lambda data: describer.check(data, text)), photo.filename)

        return answer(await lanes.with_photo(request, work))

    @router.get("/health")
    async def health() -> Health:
        """It answers once the models are loaded. `model` is the fingerprint in this server's records."""
        return Health(status="ok", version=scenecaps.__version__, model=describer.fingerprint)

    return router


def reading(photo: UploadFile, read: Callable[[bytes], Result]) -> Result:
    """An error names the upload, as the command's names the file."""
    try:
        return read(photo.file.read())
    except ScenecapsError as error:
        if not str(error).startswith("the photo:") or not photo.filename:
            raise
        raise ScenecapsError(photo.filename + str(error).removeprefix("the photo")) from error


def read_record(source: UploadFile | str | bytes) -> SceneGraph:
    data = source.encode() if isinstance(source, str) else source
    data = data if isinstance(data, bytes) else data.file.read(MAX_RECORD + 1)
    if len(data) > MAX_RECORD:
        raise ScenecapsError(f"the record is too large; the limit is {MAX_RECORD // 10**6} MB")
    values = list(read_values(data))
    if len(values) != 1:
        raise ScenecapsError(f"a request takes one record, not {len(values)}")
    return SceneGraph.from_record(values[0])


def read_values(data: bytes) -> Iterator[Any]:
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeError as error:
        raise ScenecapsError("the record is not UTF-8 text") from error
    for _, value in json_values(io.StringIO(text)):
        if isinstance(value, ScenecapsError):
            raise ScenecapsError(f"the record: {value}")
        yield value


def answer(graph: SceneGraph) -> Response:
    return Response(without_place(graph).to_json(), media_type="application/json")


def _blind(work: Callable[[SceneGraph], SceneGraph], graph: SceneGraph) -> SceneGraph:
    """The models never see a request's path, so they cannot open it."""
    path = graph.image and graph.image.path
    return _with_path(work(_with_path(graph, None)), path) if path else work(graph)


def _with_path(graph: SceneGraph, path: str | None) -> SceneGraph:
    return graph.model_copy(update={"image": (graph.image or ImageInfo()).model_copy(update={"path": path})})
