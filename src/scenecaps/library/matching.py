"""Which record belongs to which photo: by its place and stamp, and else by its bytes."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from scenecaps.core.errors import ScenecapsError
from scenecaps.library.journal import Entry
from scenecaps.library.meter import metered
from scenecaps.library.walk import Found, Walk, is_raw, is_replaced, locate, shot_of
from scenecaps.perception.photos import digest_of, open_photo


@dataclass(eq=False, slots=True)
class Match:
    path: str
    stamp: str | None
    digest: str | None = None  # read only where it decides something
    entry: Entry | None = None
    moved: bool = False
    changed: bool = False  # its record is of what the file held before
    twin: Entry | None = None  # the record of another file with the same bytes

    def read(self) -> str | None:
        if self.digest is None and self.stamp:
            with suppress(OSError), Path(self.path).open("rb") as file:  # describing it names the cause
                self.digest = digest_of(file)
        return self.digest


def photo_stamp(path: str | Path) -> str | None:
    """A record's `image.stamp`."""
    with suppress(OSError, ValueError):
        if Path(path).is_file():
            status = Path(path).stat()
            return f"{status.st_size} {status.st_mtime_ns}"
    return None


class Matching:
    def __init__(self, walk: Walk, entries: Sequence[Entry], library: Path, *, by_path: bool = False) -> None:
        """`by_path` is for CSV, which keeps nothing else."""
        self._library, self._real_path = library, walk.real_path
        self._spelt = _fully_escaped if by_path else str
        self._places = {self._spelt(real) for real in walk.photos}
        self._places |= {self._place(path) for found in walk.photos.values() for path in found.partners}
        self._at: dict[str, list[Entry]] = {}
        for entry in entries:
            self._at.setdefault(self.place_of(entry), []).append(entry)
        self.matches = [self._at_its_place(found) for found in walk.photos.values()]
        if not by_path:
            unsure = [one for one in self.matches if one.entry and not one.digest]
            for match in metered(unsure, len(unsure), "photos checked"):
                match.changed = self._differs(match)
        self.gone = [one for one in entries if not self.is_in_run(one) and not locate(one.path, library)]
        self._find_by_bytes([] if by_path else entries)
        if not by_path:
            self._find_by_name()
        held = {self._place(one.path): one.digest for one in self.matches}
        overwritten = [
            one for one in entries if one.digest and held.get(self.place_of(one)) not in (None, one.digest)
        ]
        claimed = {match.entry for match in self.matches}
        self.gone = [entry for entry in (*self.gone, *overwritten) if entry not in claimed]

    def place_of(self, entry: Entry) -> str:
        here, beside = self._place(entry.path), self._place(os.path.join(self._library.parent, entry.path))  # noqa: PTH118
        return beside if here not in self._places and beside in self._places else here

    def is_in_run(self, entry: Entry) -> bool:
        return self.place_of(entry) in self._places

    def _place(self, path: str) -> str:
        return self._spelt(self._real_path(path))

    def _at_its_place(self, found: Found) -> Match:
        path = next(
            (one for one in (found.path, *found.partners) if self._place(one) in self._at), found.path
        )
        match, there = Match(path, photo_stamp(path)), self._at.get(self._place(path), [])
        match.entry = max(
            there, key=lambda one: (one.stamp == match.stamp, not is_replaced(one.stamp)), default=None
        )
        if match.entry and match.stamp and match.entry.stamp == match.stamp:
            match.digest = match.entry.digest
        return match

    def _differs(self, match: Match) -> bool:
        assert match.entry
        if match.read() is None or match.entry.digest:
            return match.digest != match.entry.digest or not match.digest
        # A record of release c411caa has only the photo's size to go by.
        is_newer = Path(match.path).stat().st_mtime > self._library.stat().st_mtime
        return is_newer and not _has_size(match.path, match.entry.size)

    def _find_by_bytes(self, entries: Sequence[Entry]) -> None:
        open_ = [match for match in self.matches if match.changed or not match.entry]
        settled = {one.entry: one.digest for one in self.matches if one.entry and not one.changed}
        free = {*self.gone, *(match.entry for match in open_ if match.entry)}
        holding = defaultdict(list)
        for entry in entries:
            holding[settled.get(entry) or entry.digest].append(entry)
        sizes = Counter(_size_in(one.stamp) for one in self.matches)
        sizes.update(_size_in(entry.stamp) for entry in entries if entry.digest and entry not in settled)
        # Most files have a size of their own, and so need not be read twice.
        suspects = [match for match in open_ if sizes[_size_in(match.stamp)] > 1 or sizes[None]]
        taken = set()
        for match in metered(suspects, len(suspects), "photos checked"):
            same = holding[match.digest] if match.read() else []
            loose = [one for one in same if one in free or (one not in settled and self._is_same(one, match))]
            loose = [entry for entry in loose if entry not in taken]
            if loose:
                taken.add(entry := max(loose, key=lambda one: _shared_ending(one.path, match.path)))
                match.entry, match.moved, match.changed = entry, True, False
            elif same and not match.entry:
                match.twin = same[0]
        for match in open_:
            if match.changed and match.entry in taken:
                match.entry, match.changed = None, False

    def _is_same(self, entry: Entry, match: Match) -> bool:
        """On a disk that ignores case, a path has spellings that nothing else shows."""
        file = locate(entry.path, self._library)
        return bool(file and _is_respelt(file, Path(match.path)))

    def _find_by_name(self) -> None:
        """For a gone record without a digest, and for one whose raw or JPEG partner is left."""
        claimed = {match.entry for match in self.matches}
        gone = [entry for entry in self.gone if entry not in claimed]
        new = [match for match in self.matches if not match.entry and not match.twin]
        named, shots = defaultdict(list), {shot_of(self._place(match.path)): match for match in new}
        for match in new:
            named[Path(match.path).name].append(match)
        rivals = Counter(Path(entry.path).name for entry in gone)
        for entry in gone:
            partner = shots.get(shot_of(self.place_of(entry)))
            if partner and not partner.entry and is_raw(partner.path) != is_raw(entry.path):
                partner.entry, partner.moved, partner.changed = entry, True, True
            elif not entry.digest:
                least = 1 + (rivals[Path(entry.path).name] > 1)  # cameras use a name again
                found = _likeliest(entry, named[Path(entry.path).name], least)
                if found and _has_size(found.path, entry.size) and found.read():
                    found.entry, found.moved = entry, True


def _likeliest(entry: Entry, matches: Iterable[Match], least: int) -> Match | None:
    """The one photo whose path ends most like the record's."""
    shares = {match: _shared_ending(entry.path, match.path) for match in matches if not match.entry}
    best = [match for match, share in shares.items() if share >= max(least, *shares.values())]
    return best[0] if len(best) == 1 else None


def _shared_ending(one: str, other: str) -> int:
    pairs = zip(reversed(Path(one).parts), reversed(Path(other).parts), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _is_respelt(one: Path, other: Path) -> bool:
    return one.samefile(other) and one.stat().st_nlink == 1 and not (one.is_symlink() or other.is_symlink())


def _size_in(stamp: str | None) -> str | None:
    return stamp and stamp.partition(" ")[0]


def _has_size(path: str, size: tuple[int, int] | None) -> bool:
    try:
        return size is None or open_photo(path, short_side=1).size == size
    except ScenecapsError:
        return False


def _fully_escaped(text: str) -> str:
    """Release c411caa's CSV has escapes for more than control characters."""
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)
