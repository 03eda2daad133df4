"""NAME.txt beside a photo, which trainers of image models read as its caption."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from scenecaps.core.graph import SceneGraph
from scenecaps.formats.common.files import read_lines
from scenecaps.formats.common.writing import locked, write_errors
from scenecaps.library.walk import namesakes, partners_among

LEDGER = ".scenecaps-txt"  # a text file has no room for a mark, so each folder lists those that we wrote
_LONGEST = 1_000_000  # bytes


class Texts:
    def __init__(self) -> None:
        self._ledgers: dict[Path, set[str]] = {}

    def write(self, graph: SceneGraph, photo: Path, *, create: bool) -> bool:
        """False if the name is taken by another file."""
        file = photo.with_suffix(".txt")
        text = (graph.caption.text if graph.caption else "").encode(errors="backslashreplace") + b"\n"
        if not os.path.lexists(file) and not create:
            return True
        with locked(file, one_of_many=True) as writer:
            if os.path.lexists(file):
                old = b""
                with suppress(OSError), file.open("rb") as stream:
                    old = stream.read(_LONGEST)
                owners = (photo, *partners_among(photo, namesakes(photo)))
                is_ours = not self._ledger(file).isdisjoint(_mark(one, old) for one in owners)
                # Our caption in a file that is not listed has moved with its photo, and is listed anew.
                if is_ours == (old == text):
                    return is_ours
            with write_errors(file), file.with_name(LEDGER).open("a") as ledger:
                print(_mark(photo, text), file=ledger)
            self._ledger(file).add(_mark(photo, text))
            with writer.replacing() as scratch:
                scratch.write_bytes(text)
        return True

    def _ledger(self, beside: Path) -> set[str]:
        ledger = beside.with_name(LEDGER)
        if ledger not in self._ledgers:
            self._ledgers[ledger] = set(read_lines(ledger) if ledger.exists() else ())
        return self._ledgers[ledger]


def _mark(photo: Path, text: bytes) -> str:
    return hashlib.sha256(os.fsencode(photo.name) + b"\0" + text).hexdigest()[:20]
