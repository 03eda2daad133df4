"""A photo's XMP sidecars: which there are, and when they are written."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph
from scenecaps.formats.common.writing import locked, write_errors
from scenecaps.formats.xmp import memory
from scenecaps.formats.xmp.embedded import for_sidecar
from scenecaps.formats.xmp.memory import is_first_release
from scenecaps.formats.xmp.packet import DIGIKAM_TAGS, MEMORY, WORDS, Packet
from scenecaps.formats.xmp.words import words_of
from scenecaps.library.sidecars.origins import Folder, Origin, file_id, hide_as
from scenecaps.photos.identity import Picture, photo_stamp
from scenecaps.photos.metadata import read_metadata
from scenecaps.photos.suffixes import PHOTOS, RAW, VIDEOS
from scenecaps.photos.walk import namesakes, partners_among

_VIDEOS = (*VIDEOS, *map(str.upper, VIDEOS))


class Memory(memory.Memory):
    origin: Origin = Origin()


def origins_in(folder: Path) -> Iterator[tuple[Path, Origin]]:
    for file in filter(Path.is_file, sorted(folder.glob("*.[xX][mM][pP]"))):
        with suppress(ScenecapsError):  # its own photo's turn reports it
            yield file, Memory.of(Packet.read(file)).origin


class XmpSidecars:
    """Those of one shot, which is a photo and any raw file beside it."""

    def __init__(self, graph: SceneGraph, photo: Path, folder: Folder) -> None:
        self._graph, self._words, self._photo, self._folder = graph, words_of(graph), photo, folder
        others = namesakes(photo)
        self._shot = [photo, *partners_among(photo, others)]
        self._stems = [file.name for file in self._shot] + [photo.stem] * (len(others) < len(self._shot))
        self._has_video = any(os.path.lexists(photo.with_suffix(one)) for one in _VIDEOS)

    def write(self, *, create: bool, renew: bool) -> None:
        """Without `create`, only those that have had its words before. Release c411caa's wait for `renew`."""
        if self._drop_strangers(packets := self._read()):
            create, packets = True, self._read()
        if create and not packets:
            self._fetch_strays()
            packets = self._read()
        plain = next((file for file in packets if file.stem == self._photo.stem), None)
        # NAME.EXT.xmp hides a NAME.xmp, so it starts from that. One that was deleted is not made again.
        if create and (not plain or self._has_video or is_first_release(packets[plain])):
            for stem in self._stems[: len(self._shot) if packets or self._has_video else None]:
                if all(file.stem != stem for file in packets):
                    self._merge(self._photo.with_name(f"{stem}.xmp"), start=plain)
        for file, packet in packets.items():
            if file == plain and self._has_video:
                if create and not Memory.of(packet, self._graph).shows_work(packet):
                    self._folder.move(file, None)  # the video would show our words
            elif create or MEMORY in packet or is_first_release(packet):
                self._merge(file, only_to_mend=is_first_release(packet) and not renew)

    def of_the_owner(self, own: Packet) -> list[Packet]:
        """Its sidecars, the newest first, each with the photo's metadata of today and without our words."""
        packets = self._read()
        kept = sorted(packets.keys() - self._strangers(packets), key=lambda file: -file.stat().st_mtime_ns)
        for packet in map(packets.__getitem__, kept):
            Memory.of(packet, self._graph, own).merge(packet, {field: [] for field in self._words}, own)
        return [packets[file] for file in kept]

    def _read(self) -> dict[Path, Packet]:
        names = ([self._photo.with_name(stem + one) for one in (".xmp", ".XMP")] for stem in self._stems)
        found = (next(filter(os.path.lexists, both), None) for both in names)  # on some disks they are one
        return {file: Packet.read(file) for file in found if file}

    def _served_by(self, sidecar: Path) -> list[Path]:
        return [file for file in self._shot if file.name == sidecar.stem] or self._shot

    def _origin(self, sidecar: Path) -> Origin:
        raws = (photo_stamp(file) for file in self._served_by(sidecar) if file.suffix.lower() in RAW)
        return Origin(Picture.of(self._graph), file_id(self._photo), next(raws, None))

    def _strangers(self, packets: dict[Path, Packet]) -> dict[Path, Memory]:
        strangers = {}
        for file, packet in packets.items():
            known = Memory.of(packet)
            tags = {*known.ours[DIGIKAM_TAGS.name]}
            is_other = len(tags.difference(self._words[DIGIKAM_TAGS])) > len(tags) / 2
            if self._folder.is_strangers(known.origin, self._origin(file), self._photo, is_other):
                strangers[file] = known
        return strangers

    def _drop_strangers(self, packets: dict[Path, Packet]) -> bool:
        strangers = self._strangers(packets)
        has_work = any(known.shows_work(packets[file]) for file, known in strangers.items())
        for file, known in strangers.items():
            if has_work:
                self._folder.set_aside(file, known.origin, self._photo)
            else:
                self._folder.move(file, None)
        return bool(strangers)

    def _fetch_strays(self) -> None:
        for stray in self._folder.strays(Picture.of(self._graph)):
            kind = Path(stray.stem).suffix.lower()
            stems = [file.name for file in self._shot if (file.suffix.lower() in RAW) == (kind in RAW)]
            if kind not in PHOTOS and self._photo.stem in self._stems and not self._has_video:
                stems = [self._photo.stem]
            if stems and not os.path.lexists(target := self._photo.with_name(f"{stems[0]}.xmp")):
                self._folder.move(stray, target)

    def _merge(self, file: Path, *, start: Path | None = None, only_to_mend: bool = False) -> None:
        with write_errors(file):
            private = min(self._shot, key=lambda photo: photo.stat().st_mode & 0o44)
        with locked(file, one_of_many=True, like=private) as writer:
            source = file if os.path.lexists(file) else start
            packet = Packet.read(source) if source else Packet()
            hide_as(private, file)
            if source == file and Memory.of(packet).state == self._state(packet):
                return
            found = [read_metadata(one) for one in dict.fromkeys(self._served_by(file) + self._shot)]
            own = for_sidecar(data for packets in found for data in packets or ())
            known = Memory.of(packet, self._graph, own)
            if (None in found and known.parts) or (only_to_mend and bytes(own) == bytes(Packet())):
                return  # our copy of damaged metadata may be the last, and an old sidecar hides nothing
            known.merge(packet, self._words, own)
            known.origin, known.state = self._origin(file), self._state(packet)
            packet[MEMORY] = [known.model_dump_json()]
            with writer.replacing() as scratch:
                scratch.write_bytes(bytes(packet))

    def _state(self, packet: Packet) -> str:
        read = [Picture.of(self._graph), *map(photo_stamp, self._shot), self._words]
        return hashlib.sha256(ascii([*read, *(packet[one] for one in WORDS)]).encode()).hexdigest()[:16]
