"""NAME.txt beside a photo, which trainers of image models read as its caption."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from scenecaps.core.graph import SceneGraph
from scenecaps.formats.common.files import read_lines
from scenecaps.formats.common.writing import keep_as_private_as, locked, write_errors
from scenecaps.library.sidecars.origins import Folder, Origin, file_id, hide_as
from scenecaps.photos.identity import Picture
from scenecaps.photos.walk import namesakes, partners_among

LEDGER = ".scenecaps-txt"  # a text file has no room for a memory, so each folder has one
_NOTE = TypeAdapter(tuple[str, str, Origin])  # a line of it: a text file, and the photo that it stood beside
_SEEN = " seen"  # marks a text that a person wrote
_LONGEST = 1_000_000  # bytes


class Texts:
    """Those of one folder. The ledger's other lines are `_mark`s, of texts that we wrote or saw."""

    def __init__(self, folder: Path) -> None:
        self._ledger, self._notes = folder / LEDGER, dict[Path, tuple[str, Origin]]()
        self._latest: dict[str, Path] = {}  # each picture's file
        lines = read_lines(self._ledger) if self._ledger.exists() else []
        self._marks = {line for line in lines if not line.startswith("[")}
        for line in (line for line in lines if line not in self._marks):
            with suppress(ValueError):
                name, photo, origin = _NOTE.validate_python(json.loads(line))
                file = self._latest[_key(origin)] = self._ledger.with_name(name)
                self._notes[file] = photo, origin
        self._folder = Folder(folder, [(file, origin) for file, (_, origin) in self._notes.items()])

    def write(self, graph: SceneGraph, photo: Path, *, create: bool) -> bool:
        """False if the name is taken by another file."""
        file, now = photo.with_suffix(".txt"), Origin(Picture.of(graph), file_id(photo))
        text = (graph.caption.text if graph.caption else "").encode(errors="backslashreplace") + b"\n"
        if not create and not (os.path.lexists(file) and self._ledger.exists()):
            return True
        others, (owner, was) = namesakes(photo), self._notes.get(file, (photo.name, now))
        shot = [one.name for one in (photo, *partners_among(photo, others))]
        if owner not in shot and photo.with_name(owner) in others and os.path.lexists(file):
            return False
        with write_errors(file):
            if file.is_file() and self._folder.is_strangers(was, now, photo):
                if self._has([_key(was)], _read(file)):
                    self._folder.move(file, None)
                elif not self._came_with(file, photo, now):
                    self._note(self._folder.set_aside(file, was, photo), photo, was)
            if not os.path.lexists(file) and (stray := next(self._folder.strays(now.picture), None)):
                self._folder.move(stray, file)
        with locked(file, one_of_many=True, like=photo) as writer, write_errors(file):
            old = _read(file) if os.path.lexists(file) else None
            # Release e0ad189 listed a text under its photo's name.
            is_ours = old is None or old == text or self._has([_key(now), _key(was), *shot], old)
            mark = _mark(_key(now), text) if is_ours else _mark(_key(now) + _SEEN, old or b"")
            self._note(file, photo, now, mark)
            if is_ours and old != text:
                with writer.replacing() as scratch:
                    scratch.write_bytes(text)
        return is_ours

    def _came_with(self, file: Path, photo: Path, now: Origin) -> bool:
        """Whether the text was this picture's before, has taken the name after it, or is missed elsewhere."""
        earlier = self._latest.get(_key(now), file)
        return (
            self._has([_key(now), _key(now) + _SEEN], _read(file))
            or file.stat().st_ctime_ns > photo.stat().st_ctime_ns
            or not (earlier.exists() or earlier in self._folder.left)
        )

    def _has(self, keys: list[str], text: bytes) -> bool:
        return any(_mark(key, text) in self._marks for key in keys)

    def _note(self, file: Path, photo: Path, origin: Origin, *marks: str) -> None:
        lines = [mark for mark in marks if mark not in self._marks]
        if self._notes.get(file) != (photo.name, origin):
            lines.append(json.dumps([file.name, photo.name, origin]))
        if lines:
            if not self._ledger.exists():
                keep_as_private_as(photo, self._ledger)
            hide_as(photo, self._ledger)
            with self._ledger.open("a") as ledger:
                print(*lines, sep="\n", file=ledger)
        self._notes[file], self._latest[_key(origin)] = (photo.name, origin), file
        self._marks.update(marks)


def _read(file: Path) -> bytes:
    with suppress(OSError), file.open("rb") as stream:
        return stream.read(_LONGEST)
    return b""


def _key(origin: Origin) -> str:
    return origin.picture.pixels or origin.picture.digest or ""


def _mark(key: str, text: bytes) -> str:
    return hashlib.sha256(os.fsencode(key) + b"\0" + text).hexdigest()[:20]
