"""What a run is to do: which record belongs to which photo, and which are left over. It writes nothing."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.progress import metered
from scenecaps.edits.work import work_of
from scenecaps.library.file import PRUNED, BadRecord, Entry, LibraryFile
from scenecaps.photos.identity import SIDECAR, file_digest, file_pixels, file_turn, record_stamp
from scenecaps.photos.pixels import open_photo
from scenecaps.photos.places import is_replaced, locate
from scenecaps.photos.walk import Found, Walk, is_raw, shot_of


@dataclass(eq=False, slots=True)
class Match:
    path: str
    stamp: str | None
    digest: str | None = None  # read only where it decides something
    pixels: str | None = None  # likewise
    entry: Entry | None = None  # the record of this very picture
    moved: bool = False
    twin: Entry | None = None  # the record of another file with the same bytes
    earlier: Sequence[Entry] = ()  # those of what the path held before; only the models can tell if they fit
    partners: Sequence[str] = ()  # the raw files of the same shot
    is_turned: bool = False  # its sidecar now says another way up than when `entry` was made

    @property
    def content(self) -> str:
        """The same for files that give the same record."""
        return self.digest if self.digest and SIDECAR not in (self.stamp or "") else self.path

    def read(self) -> str | None:
        self.digest = self.digest or (self.stamp and file_digest(self.path))
        return self.digest


class Plan:
    """`loose` records have no photo so far, `doubles` repeat another's, and `failures` are old errors."""

    def __init__(self, walk: Walk, file: LibraryFile | None) -> None:
        self._walk, self._file, self._library = walk, file, file.path if file else Path()
        self._places = set(walk.photos)
        self._places |= {walk.real_path(path) for found in walk.photos.values() for path in found.partners}
        self.failures = [one for one in (file.entries if file else ()) if one.failed and not self._work(one)]
        failed = set(self.failures)
        entries = [entry for entry in (file.entries if file else ()) if entry not in failed]
        self._at: dict[str, list[Entry]] = defaultdict(list)
        for entry in entries:
            self._at[self._place_of(entry)].append(entry)
        self.matches = [self._at_its_place(found) for found in walk.photos.values()]
        unsure = [match for match in self.matches if match.earlier]
        for match in metered(unsure, len(unsure), "photos checked"):
            self._claim(match, next((one for one in match.earlier if self._is_of(one, match)), None))
        claimed = {match.entry for match in self.matches}
        self.loose = dict.fromkeys(one for one in entries if one not in claimed and self._is_loose(one))
        self._find_by_content(entries)
        self._find_by_name()
        self.doubles: list[Entry] = []
        self.conflicts: list[str] = []
        self._find_doubles()
        for match in self.matches:
            match.is_turned = _is_turned(match, match.entry)
            match.twin = None if _is_turned(match, match.twin) else match.twin

    def is_in_run(self, entry: Entry) -> bool:
        return self._place_of(entry) in self._places

    def prunable(self, names: Iterable[str]) -> list[Entry]:
        """The loose records but those on a disk that is unplugged, or relative to another directory."""
        named = tuple(os.path.join(os.path.realpath(name), "") for name in names)  # noqa: PTH118
        left = {Path(one.entry.path).parent for one in self.matches if one.entry and one.moved}

        def is_surely_gone(entry: Entry) -> bool:
            folder = Path(entry.path).parent
            is_open = folder in left or (folder.is_absolute() and folder.is_dir() and any(folder.iterdir()))
            is_named = (self._walk.real_path(entry.path) + os.sep).startswith(named)
            return not os.path.lexists(entry.path) and (is_named or is_open)

        return [entry for entry in self.loose if self.is_in_run(entry) or is_surely_gone(entry)]

    def _place_of(self, entry: Entry) -> str:
        here, beside = (
            self._walk.real_path(str(path)) for path in (entry.path, self._library.parent / entry.path)
        )
        is_unanchored = not (entry.given and entry.given[1])
        return beside if is_unanchored and here not in self._places and beside in self._places else here

    def _is_loose(self, entry: Entry) -> bool:
        return self.is_in_run(entry) or is_replaced(entry.stamp) or not locate(entry.path, self._library)

    def _at_its_place(self, found: Found) -> Match:
        paths = (path for path in (found.path, *found.partners) if self._at.get(self._walk.real_path(path)))
        path = next(paths, found.path)
        match, there = Match(path, record_stamp(path)), self._at.get(self._walk.real_path(path), [])
        match.partners = [one for one in (found.path, *found.partners) if one != path]
        stamp = _of_the_file(match.stamp)
        unchanged = (one for one in there if _of_the_file(one.stamp) == stamp and not is_replaced(one.stamp))
        match.entry = next((one for one in unchanged if one.picture.digest), None)
        if match.entry:
            match.digest = match.entry.picture.digest
        else:
            match.earlier = sorted(there, key=lambda one: (not one.picture.digest, is_replaced(one.stamp)))
        return match

    def _is_of(self, entry: Entry, match: Match) -> bool:
        if entry.failed or not match.read():
            return False
        if entry.picture.digest:
            return entry.picture.digest == match.digest
        # A record of release c411caa has only the photo's size to go by.
        is_newer = Path(match.path).stat().st_mtime > self._library.stat().st_mtime
        return not is_replaced(entry.stamp) and (not is_newer or _has_size(match.path, entry.picture.size))

    def _claim(self, match: Match, entry: Entry | None) -> None:
        if entry:
            match.entry, match.earlier = entry, ()
            match.moved = self._place_of(entry) != self._walk.real_path(match.path)

    def _pair(
        self, matches: Iterable[Match], key: Callable[[Match], str | None], of: Callable[[Entry], str | None]
    ) -> None:
        for match, entry in _paired(
            [(key(one), one) for one in matches], [(of(one), one) for one in self.loose]
        ):
            self._claim(match, entry)
            del self.loose[entry]

    def _find_by_content(self, entries: Sequence[Entry]) -> None:
        holders = {entry.picture.digest: entry for entry in entries}
        holders |= {match.digest: match.entry for match in self.matches if match.entry}
        sizes = Counter(_size_in(one.stamp) for one in self.matches)
        sizes.update(_size_in(one.stamp) for one in entries if one.picture.digest and not self.is_in_run(one))
        sizes.update(_size_in(one.stamp) for one in self.loose if one.picture.digest)
        # Most files have a size of their own, and so need not be read twice.
        suspects = [
            one for one in self.matches if not one.entry and (sizes[_size_in(one.stamp)] > 1 or sizes[None])
        ]
        for match in metered(suspects, len(suspects), "photos checked"):
            holder = holders.get(match.digest) if match.read() else None
            if holder and not self.is_in_run(holder) and self._is_respelt(holder, match):
                self.loose[holder] = None
        self._pair(
            (one for one in self.matches if not one.entry),
            lambda one: one.digest,
            lambda one: one.picture.digest,
        )
        changed = [match for match in self.matches if match.earlier]
        for match in metered(changed, len(changed), "photos checked"):
            like = next(filter(None, (entry.picture.pixels for entry in match.earlier)), None)
            match.pixels = like and file_pixels(match.path, like)
        self._pair(changed, lambda one: one.pixels, lambda one: one.picture.pixels)
        for match in self.matches:
            match.twin = holders.get(match.digest) if match.digest and not match.entry else None

    def _is_respelt(self, entry: Entry, match: Match) -> bool:
        """On a disk that ignores case, a path has spellings that nothing else shows."""
        one, other = locate(entry.path, self._library), Path(match.path)
        if not one or one.is_symlink() or other.is_symlink():
            return False
        return one.samefile(other) and one.stat().st_nlink == 1

    def _find_by_name(self) -> None:
        """For a gone record that has no digest, or whose partner is left, or whose library has moved."""
        new = [match for match in self.matches if not (match.entry or match.twin or match.earlier)]
        gone = [entry for entry in self.loose if not self.is_in_run(entry)]
        shots = {shot_of(self._walk.real_path(match.path)): match for match in new}
        here = {self._walk.real_path(match.path): match for match in new}
        for entry in gone:
            if entry.given and (namesake := here.get(self._walk.real_path(entry.given[0]))):
                namesake.earlier = [*namesake.earlier, entry]
            if (partner := shots.get(shot_of(self._place_of(entry)))) and is_raw(partner.path) != is_raw(
                entry.path
            ):
                partner.earlier = [entry]
        named = [(Path(one.path).name, one) for one in gone if not (one.picture.digest or one.failed)]
        for match, entry in _paired([(Path(one.path).name, one) for one in new], named, only_sure=True):
            if _has_size(match.path, entry.picture.size) and match.read():
                self._claim(match, entry)
                del self.loose[entry]

    def _find_doubles(self) -> None:
        """Of two records of one file, as after adding NAME.pruned back, the one with the work stays."""
        held = {match.digest: match for match in self.matches if match.entry}
        placed = {self._walk.real_path(match.path): match for match in self.matches if match.entry}
        aside = self._file.beside(PRUNED) if self._file and self.loose else None
        pruned = (
            set(re.findall(r"\b[0-9a-f]{64}\b", aside.read_text("latin-1")))
            if aside and aside.exists()
            else ()
        )
        firsts: dict[tuple[str, str | None], Entry] = {}
        for entry in list(self.loose):
            here, digest = placed.get(place := self._place_of(entry)), entry.picture.digest
            is_here = bool(
                here
                and (self._is_of(entry, here) or (digest in pruned and _have_same_pixels(entry, here.entry)))
            )
            match = here if is_here else held.get(digest) if digest else None
            rival = match.entry if match and match.entry else firsts.setdefault((place, digest), entry)
            if rival is entry:
                continue
            own, theirs = self._work(entry), self._work(rival)
            if match and own > theirs:
                self._claim(match, entry)
                self.doubles.append(rival)
            elif is_here or (own <= theirs and (digest in pruned or not match)):
                self.doubles.append(entry)
                self.conflicts += [entry.path] * (not own <= theirs)
            else:
                continue
            del self.loose[entry]

    def _work(self, entry: Entry) -> set[object]:
        assert self._file
        try:
            return set(work_of(self._file.graph(entry)).items())
        except BadRecord:
            return {entry}


def _paired(
    matches: Sequence[tuple[str | None, Match]],
    entries: Sequence[tuple[str | None, Entry]],
    *,
    only_sure: bool = False,
) -> Iterator[tuple[Match, Entry]]:
    """Of those with one key, the ones whose paths end most alike come first. The time is linear."""
    keys = {key for key, _ in matches if key} & {key for key, _ in entries}
    sides = [
        {one: (key, *Path(one.path).parts[::-1]) for key, one in side if key in keys}
        for side in (matches, entries)
    ]
    for length in range(max(map(len, sides[0].values()), default=0), 0, -1):
        groups: dict[object, tuple[list[Match], list[Entry]]] = defaultdict(lambda: ([], []))
        for number, side in enumerate(sides):
            for one, ending in side.items():
                groups[ending[:length]][number].append(one)  # type: ignore[arg-type]
        for photos, records in groups.values():
            if not only_sure or len(photos) == len(records) == 1:
                for match, entry in zip(photos, records, strict=False):
                    del sides[0][match], sides[1][entry]
                    yield match, entry


def _have_same_pixels(one: Entry, other: Entry | None) -> bool:
    return bool(other and one.picture.pixels and one.picture.pixels == other.picture.pixels)


def _is_turned(match: Match, entry: Entry | None) -> bool:
    if not (entry and entry.picture.size) or entry.stamp == match.stamp:
        return False
    return file_turn(match.path) not in (None, entry.picture.turn)


def _of_the_file(stamp: str | None) -> str | None:
    return stamp and stamp.partition(SIDECAR)[0]


def _size_in(stamp: str | None) -> str | None:
    return stamp and stamp.partition(" ")[0]


def _has_size(path: str, size: tuple[int, int] | None) -> bool:
    try:
        return size is None or open_photo(path, short_side=1).with_turn(1).size == size
    except ScenecapsError:
        return False
