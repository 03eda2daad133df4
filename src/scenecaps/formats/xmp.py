"""XMP sidecars, which give a photo's caption and keywords to photo managers."""

import os
from pathlib import Path
from xml.sax.saxutils import escape

from scenecaps.core.errors import printable
from scenecaps.core.graph import SceneGraph
from scenecaps.formats.common.files import writing_text

_PACKET = """\
<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="scenecaps">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/">
   <dc:description><rdf:Alt><rdf:li xml:lang="x-default">{caption}</rdf:li></rdf:Alt></dc:description>
   <dc:subject><rdf:Bag>{keywords}</rdf:Bag></dc:subject>
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>
"""


def write_sidecar(graph: SceneGraph, photo: Path, *, shares_stem: bool) -> bool:
    """Write NAME.xmp, or NAME.EXT.xmp where NAME is two photos'. A photo that has a sidecar gets none."""
    stems = [photo.name] if shares_stem else [photo.stem, photo.name]
    if any(os.path.lexists(photo.with_name(stem + suffix)) for stem in stems for suffix in (".xmp", ".XMP")):
        return False
    words = (word for item in graph.objects for word in (item.label, item.category) if word)
    keywords = dict.fromkeys([*words, *(tag.label for tag in graph.setting)])
    with writing_text(photo.with_name(f"{stems[0]}.xmp")) as text:
        text.write(
            _PACKET.format(
                caption=escape(printable(graph.caption.text if graph.caption else "")),
                keywords="".join(f"<rdf:li>{escape(printable(word))}</rdf:li>" for word in keywords),
            )
        )
    return True
