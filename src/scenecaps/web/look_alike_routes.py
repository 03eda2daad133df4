"""The page's routes that suggest look-alikes, and take the owner's answers."""

from functools import lru_cache
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Response

from scenecaps.library.library import Library, Snapshot, key_of
from scenecaps.library.search.look_alikes import Lesson, Likeness
from scenecaps.library.selecting import Verdict, judge
from scenecaps.pipeline import Describer
from scenecaps.web.page_records import as_json

MAX_LESSONS = 40  # each takes a pass over the library's objects
AT_ONCE, PREVIEWS = 48, 3
Field = Literal["name", "label"]


def routes(library: Library, describer: Describer) -> APIRouter:
    router = APIRouter(prefix="/corrections/look-alikes")

    def lessons() -> list[Lesson]:
        """The names, and then the labels."""
        with library.reading():
            return sorted(library.look_alikes().lessons, key=lambda one: one.field != "name")

    @lru_cache(maxsize=2 * MAX_LESSONS)
    def best(lesson: Lesson, stamp: str) -> tuple[int, list[Likeness]]:
        found = library.look_alikes().of(lesson)
        return len(found), found[:AT_ONCE]

    def offer(lesson: Lesson, most: int) -> dict[str, Any]:
        """Each lesson is read by itself, so that searches and thumbnails get their turn."""
        with library.reading() as snapshot:
            total, found = best(lesson, library.stamp)
            examples = library.look_alikes().examples(lesson)[:PREVIEWS]
            return lesson._asdict() | {
                "total": total,
                "found": [_thing(snapshot, one) for one in found[:most]],
                "examples": [_thing(snapshot, one) for one in examples],
            }

    def open_offers(some: list[Lesson]) -> list[dict[str, Any]]:
        return [one for one in (offer(lesson, PREVIEWS) for lesson in some[:MAX_LESSONS]) if one["total"]]

    @router.get("")
    def of_the_library() -> Response:
        return as_json({"offers": open_offers(lessons())})

    @router.get("/lesson")
    def of_a_lesson(field: Field, word: str) -> Response:
        return as_json(offer(Lesson(field, word), AT_ONCE))

    @router.get("/photo")
    def of_a_photo(key: str) -> Response:
        """The look-alikes of its own objects, and what its objects look like, the likeliest first."""
        with library.reading() as snapshot:
            number, alikes, known = snapshot.find(key).number, library.look_alikes(), lessons()
            taught = [one for one in known if any(its.number == number for its in alikes.examples(one))]
            asked = [(its, one) for one in known[:MAX_LESSONS] for its in alikes.of(one, number=number)]
            asked.sort(key=lambda pair: -pair[0].score)
            questions = [lesson._asdict() | _thing(snapshot, its) for its, lesson in asked]
        return as_json({"offers": open_offers(taught), "questions": questions})

    @router.post("")
    def answer(
        field: Annotated[Field, Body()],
        word: Annotated[str, Body(min_length=1, max_length=200, pattern=r"\S")],
        verdicts: Annotated[list[Verdict], Body(max_length=AT_ONCE)],
    ) -> Response:
        return as_json(judge(library, describer, Lesson(field, word), verdicts)._asdict())

    return router


def _thing(snapshot: Snapshot, likeness: Likeness) -> dict[str, Any]:
    hit = snapshot[likeness.number]
    item, image = hit.graph.objects[likeness.position], hit.graph.image
    about = {"key": key_of(hit.graph), "gone": not hit.photo, "path": image and image.path}
    return about | {"object": item.id, "label": item.label}
