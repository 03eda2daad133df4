"""What a sidecar remembers of our writes. All else in it is a person's, and so is what it lacks of that."""

import json
import re
from collections import defaultdict
from typing import Any, Self

from pydantic import BaseModel

from scenecaps.core.graph import SceneGraph
from scenecaps.formats.keywords import keywords
from scenecaps.formats.xmp.embedded import PLACEHOLDER
from scenecaps.formats.xmp.packet import (
    CAPTION,
    DIGIKAM_TAGS,
    KEYWORDS,
    MEMORY,
    TIFF_CAPTION,
    WORDS,
    Field,
    Fields,
    Packet,
    Part,
)
from scenecaps.formats.xmp.words import in_every_list, once

Words = defaultdict[str, list[str]]  # by the name of each field
_FIRST_RELEASE_CAPTION = re.compile(r"[A-Z][a-z' -]*\.")


class Memory(BaseModel):
    origin: Any = None  # which picture it was written for
    state: str | None = None  # a hash of all that the last merge read
    ours: Words = defaultdict(list)  # the graph's words
    copied: Words = defaultdict(list)  # the photo's words
    past: Words = defaultdict(list)  # all others that have stood here, and are not copied in again
    parts: dict[str, Part] = {}  # the rest of the photo's metadata

    @classmethod
    def of(cls, packet: Packet, graph: SceneGraph | None = None, own: Packet | None = None) -> Self:
        """Of any release. The graph and the photo's own metadata tell what older ones did not remember."""
        try:
            stored = json.loads("".join(packet[MEMORY]) or "{}")
            is_second_release = "photo" in stored
            memory = cls(**stored | ({"origin": {"picture": [stored["photo"]]}} if is_second_release else {}))
        except (ValueError, TypeError):
            return cls()
        if is_second_release:  # e0ad189 kept its copies among the past words, where a person's may be too
            in_photo = in_every_list({field: own[field] if own else [] for field in WORDS})
            for field in WORDS:
                held = [text for text in packet[field] if text in memory.past[field.name]]
                is_caption = field.container == "Alt"
                memory.copied[field.name] = [text for text in held if is_caption or text in in_photo[field]]
        elif graph and is_first_release(packet):
            held, known = packet[KEYWORDS], {*keywords(graph), *(item.category for item in graph.objects)}
            memory.ours[KEYWORDS.name] = [word for word in held if word in known]
            for text in packet[CAPTION]:
                is_like_ours = _FIRST_RELEASE_CAPTION.fullmatch(text) and any(word in text for word in held)
                if is_like_ours or (graph.caption and text == graph.caption.text):
                    memory.ours[CAPTION.name] = [text]
        return memory

    def shows_work(self, packet: Packet) -> bool:
        """Whether a person, or their program, has added, changed or removed anything."""
        return packet.parts() != self.parts or any({*packet[one]} != {*self._given(one)} for one in WORDS)

    def merge(self, packet: Packet, words: Fields, own: Packet) -> None:
        """Give the packet the graph's words and the photo's own metadata, wherever it is as we left it."""
        typed = {field: _without(packet[field], self._given(field)) for field in WORDS}
        for field in (CAPTION, TIFF_CAPTION):  # another program may have copied in the camera's placeholder
            typed[field] = _without(typed[field], list(filter(PLACEHOLDER.fullmatch, own[TIFF_CAPTION])))
        our_tags = self.ours[DIGIKAM_TAGS.name] + self.past[DIGIKAM_TAGS.name]
        spread = in_every_list(typed, our_tags) | {CAPTION: typed[TIFF_CAPTION]}
        in_photo = in_every_list({field: self._not_ours(field, own[field]) for field in WORDS}, our_tags)
        for field, new in words.items():
            self._merge_words(packet, field, typed[field], spread[field], in_photo[field], new)
        if TIFF_CAPTION in own or TIFF_CAPTION in packet:  # Immich prefers it to the caption
            self._merge_words(packet, TIFF_CAPTION, typed[TIFF_CAPTION], [], [], packet[CAPTION])
        held, last, self.parts = packet.parts(), self.parts, own.parts()
        for key in last | self.parts:
            here, was, now = (parts.get(key, Part()) for parts in (held, last, self.parts))
            if here.rough == was.rough and now != was:
                packet.take(own, key)

    def _merge_words(self, packet: Packet, field: Field, typed: list[str], *sources: list[str]) -> None:
        """The sources are a person's words in the other fields, the photo's words, and the graph's."""
        name, held = field.name, packet[field]
        spread, copies, new = (_without(texts, typed) for texts in sources)
        spread = _without(spread, self.past[name])
        copies = self._not_ours(field, copies)
        wanted = once([*spread, *copies, *new])
        if field.container == "Alt":
            wanted = [] if typed else wanted[:1]
        added = _without(wanted, self._given(field) + held)  # so one that a person took out stays out
        if (texts := [text for text in held if text in typed or text in wanted] + added) != held:
            packet[field] = texts
        past = [*self.past[name], *self.ours[name], *typed, *(text for text in spread if text in wanted)]
        self.copied[name] = [text for text in _without(wanted, spread) if text in copies]
        self.ours[name] = _without(wanted, spread + copies)
        self.past[name] = _without(once(past), self._given(field))

    def _given(self, field: Field) -> list[str]:
        return self.ours[field.name] + self.copied[field.name]

    def _not_ours(self, field: Field, texts: list[str]) -> list[str]:
        """Our words may have been copied into the photo."""
        name = field.name
        return _without(texts, _without(self.ours[name] + self.past[name], self.copied[name]))


def is_first_release(packet: Packet) -> bool:
    """c411caa, which kept no memory."""
    return packet.toolkit == "scenecaps" and bool(packet[KEYWORDS]) and MEMORY not in packet


def _without(texts: list[str], others: list[str]) -> list[str]:
    return [text for text in texts if text not in others]
