"""Checking photos against the texts that come with them. A bad photo or text stops no other."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import scenecaps
from scenecaps.core.errors import ModelError, ScenecapsError
from scenecaps.core.graph import ImageInfo, SceneGraph
from scenecaps.core.progress import metered
from scenecaps.library.photo_texts import PhotoText, text_of
from scenecaps.photos.walk import Walk

if TYPE_CHECKING:
    from scenecaps.pipeline import Describer

AnyPath = str | os.PathLike[str]
Outcome = Literal["ok", "flagged", "no text", "failed"]


@dataclass(frozen=True)
class Verdict:
    """What `check_photos` found for one photo.

    Attributes:
        photo: its path, or None if a folder is what failed.
        graph: the record of `Describer.check`. It is an error record if the check failed, and None if the
            photo has no text.
        text_file: the file that the text came from, which may be the photo itself.
    """

    photo: str | None
    graph: SceneGraph | None = None
    text_file: str | None = None

    @property
    def outcome(self) -> Outcome:
        """One of "ok", "flagged", "no text" and "failed"."""
        if self.graph is None:
            return "no text"
        return "failed" if self.graph.error else "flagged" if self.graph.review else "ok"


def check_photos(
    photos: AnyPath | Iterable[AnyPath], *, describer: "Describer | None" = None
) -> Iterator[Verdict]:
    """Check photos, and folders of them, each against its NAME.txt or else its own description.

    The description is looked for in NAME.EXT.xmp, in NAME.xmp, and then in the photo's own XMP, IPTC and
    EXIF. IPTC's alt text stands in for a missing description, and a camera's placeholder does not count.
    The photos that have no readable text come first, and then the others in order.

    Raises:
        ScenecapsError: a model cannot be loaded.
    """
    names = [os.fspath(one) for one in ([photos] if isinstance(photos, str | os.PathLike) else photos)]
    return verdicts(names, lambda: describer or scenecaps.load())


def verdicts(names: list[str], load: Callable[[], "Describer"]) -> Iterator[Verdict]:
    """The models are loaded only if there is a text to check."""
    faults, texts = list[str](), dict[str, PhotoText]()
    walk = Walk(names, (), faults.append, may_be_empty=False)
    yield from (_failure(None, fault) for fault in faults)
    for photo, _ in walk.photos.values():
        try:
            found = text_of(photo)
        except ScenecapsError as error:
            yield _failure(photo, str(error))
            continue
        if found:
            texts[photo] = found
        else:
            yield Verdict(photo)
    if texts:
        describer = load()
        with closing(metered(texts.items(), len(texts))) as due:
            yield from (verdict(describer, photo, *found) for photo, found in due)


def verdict(describer: "Describer", photo: str, text: str, text_file: str | None = None) -> Verdict:
    try:
        return Verdict(photo, describer.check(photo, text), text_file)
    except ModelError:
        raise
    except ScenecapsError as error:
        # What is wrong with a photo names it, but a text does not know its file.
        is_named = str(error).startswith(f"{photo}: ")
        return _failure(photo, str(error) if is_named else f"{text_file or photo}: {error}")


def _failure(photo: str | None, cause: str) -> Verdict:
    image = None if photo is None else ImageInfo(path=photo)
    return Verdict(photo, SceneGraph(image=image, objects=[], error=cause))
