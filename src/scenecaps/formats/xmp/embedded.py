"""What a sidecar repeats of the metadata in its photo, which it would otherwise hide."""

import re
from collections.abc import Iterable
from contextlib import suppress

from scenecaps.core.errors import ScenecapsError
from scenecaps.formats.xmp.packet import CAPTION, TIFF_CAPTION, WORDS, Packet
from scenecaps.formats.xmp.words import once

PLACEHOLDER = re.compile(r".*\b(CAMERA|DSC)|DCIM.*|default|[ -/]*")  # what cameras put in for a caption
_CAMERA_RAW = "{http://ns.adobe.com/camera-raw-settings/1.0/}"
# What belongs to the photo's own bytes: other pictures inside it, and darktable's edits, which would be
# applied a second time.
_OF_THE_FILE = re.compile(
    r"\{http://(ns.adobe.com/(xmp/note|hdr-gain-map)/|ns.google.com/photos/1.0/(?!panorama)"
    r"|darktable.sf.net/\}(?!colorlabels)|.*\}(Thumbnails|DocumentAncestors)$)"
)


def for_sidecar(packets: Iterable[bytes]) -> Packet:
    """A photo's packets as one. The first that has a property gives it, and all give their keywords."""
    own, sources = Packet(), []
    for data in filter(None, packets):
        with suppress(ScenecapsError):  # no program can read it, so no sidecar can hide it
            sources.append(Packet(data.strip(b"\0")))
    for source in reversed(sources):
        is_applied = source.has(f"{_CAMERA_RAW}AlreadyApplied", "True")
        for key in source.parts():
            if not (_OF_THE_FILE.match(key) or (is_applied and key.startswith(_CAMERA_RAW))):
                own.take(source, key)
    for field in WORDS:
        own[field] = once(text.strip() for source in sources for text in source[field])
    captions = [text.strip() for field in (CAPTION, TIFF_CAPTION) for one in sources for text in one[field]]
    own[CAPTION] = [text for text in captions if not PLACEHOLDER.fullmatch(text)]
    if not own[TIFF_CAPTION] and any(TIFF_CAPTION in source for source in sources):
        own[TIFF_CAPTION] = [" "]  # a blank one is a placeholder too
    return own
