"""An XMP packet, of which a few fields are read and set while all the rest stays."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from lxml import etree

from scenecaps.core.errors import ScenecapsError, escaped

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_DC = "http://purl.org/dc/elements/1.1/"
_LANGUAGE, _DEFAULT = "{http://www.w3.org/XML/1998/namespace}lang", "x-default"
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_EMPTY = f"""\
<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="scenecaps">
 <rdf:RDF xmlns:rdf="{_RDF}">
  <rdf:Description rdf:about=""/>
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>""".encode()


class Field(NamedTuple):
    prefix: str
    namespace: str
    name: str
    container: str  # "Alt" holds one text in several languages, and "" is a plain text

    @property
    def tag(self) -> str:
        return f"{{{self.namespace}}}{self.name}"


CAPTION = Field("dc", _DC, "description", "Alt")
ALT_TEXT = Field("Iptc4xmpCore", "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/", "AltTextAccessibility", "Alt")
KEYWORDS = Field("dc", _DC, "subject", "Bag")
DIGIKAM_TAGS = Field("digiKam", "http://www.digikam.org/ns/1.0/", "TagsList", "Seq")
LIGHTROOM_TAGS = Field("lr", "http://ns.adobe.com/lightroom/1.0/", "hierarchicalSubject", "Bag")
TIFF_CAPTION = Field("tiff", "http://ns.adobe.com/tiff/1.0/", "ImageDescription", "Alt")
Fields = dict[Field, list[str]]


def as_xml_text(text: str) -> str:
    """With escapes for the control characters that XML cannot hold."""
    return escaped(text, _NOT_XML)


class Packet:
    def __init__(self, data: bytes = b"") -> None:
        parser = etree.XMLParser(resolve_entities=False, no_network=True)
        try:
            self._root = etree.fromstring(data.strip(b" \t\r\n") or _EMPTY, parser)
        except etree.XMLSyntaxError as error:
            raise ScenecapsError(f"not XMP: {error.msg}") from error
        self._rdf: Any = next(self._root.iter(f"{{{_RDF}}}RDF"), None)
        if self._rdf is None:
            raise ScenecapsError("not XMP: it has no rdf:RDF element")

    @property
    def toolkit(self) -> str | None:
        """The program that wrote it last."""
        return self._root.get("{adobe:ns:meta/}xmptk")

    def __getitem__(self, field: Field) -> list[str]:
        """Its texts. Of several languages, the default comes first."""
        texts = [one.get(field.tag, "") for one in self._descriptions()]
        for element in self._elements(field):
            items = sorted(element.iter(f"{{{_RDF}}}li"), key=lambda item: item.get(_LANGUAGE) != _DEFAULT)
            texts += [one.text or "" for one in items or [element]]
        return [text for text in texts if text.strip()]

    def __setitem__(self, field: Field, texts: Sequence[str]) -> None:
        """A text in several languages takes one for the default, and keeps its translations."""
        translations = [
            (language, item.text)
            for element in self._elements(field)
            for item in element.iter(f"{{{_RDF}}}li")
            if (language := item.get(_LANGUAGE, _DEFAULT)) != _DEFAULT and item.text
        ]
        for description in self._descriptions():
            description.attrib.pop(field.tag, None)
            for element in description.findall(field.tag):
                description.remove(element)
        items = [(_DEFAULT if field.container == "Alt" else None, text) for text in texts] + translations
        if not items:
            return
        parent = next(self._descriptions(), None)
        if parent is None:
            parent = etree.SubElement(self._rdf, f"{{{_RDF}}}Description", {f"{{{_RDF}}}about": ""})
        element = etree.SubElement(parent, field.tag, nsmap={field.prefix: field.namespace})
        element.tail = "\n  "
        if not field.container:
            element.text = texts[0]
            return
        container = etree.SubElement(element, f"{{{_RDF}}}{field.container}")
        for language, text in items:
            etree.SubElement(
                container, f"{{{_RDF}}}li", {_LANGUAGE: language} if language else {}
            ).text = text

    def __bytes__(self) -> bytes:
        return etree.tostring(self._root.getroottree(), encoding="utf-8") + b"\n"

    def _descriptions(self) -> Iterator[Any]:
        return self._rdf.iterchildren(f"{{{_RDF}}}Description")

    def _elements(self, field: Field) -> list[Any]:
        return [element for one in self._descriptions() for element in one.findall(field.tag)]
