"""An XMP packet, of which some fields are read and set while all the rest stays."""

import copy
import hashlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from lxml import etree

from scenecaps.core.errors import ScenecapsError, escaped
from scenecaps.formats.common.files import open_bytes

MAX_BYTES = 50_000_000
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


class Part(NamedTuple):
    """Hashes of a property's value, however its XML is laid out."""

    exact: str = ""
    rough: str = ""  # darktable writes dates and places back with other digits


CAPTION = Field("dc", _DC, "description", "Alt")
ALT_TEXT = Field("Iptc4xmpCore", "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/", "AltTextAccessibility", "Alt")
TITLE = Field("dc", _DC, "title", "Alt")
KEYWORDS = Field("dc", _DC, "subject", "Bag")
DIGIKAM_TAGS = Field("digiKam", "http://www.digikam.org/ns/1.0/", "TagsList", "Seq")
LIGHTROOM_TAGS = Field("lr", "http://ns.adobe.com/lightroom/1.0/", "hierarchicalSubject", "Bag")
TIFF_CAPTION = Field("tiff", "http://ns.adobe.com/tiff/1.0/", "ImageDescription", "Alt")
MEMORY = Field("scenecaps", "urn:scenecaps:sidecar/1/", "Written", "")
WORDS = (CAPTION, ALT_TEXT, KEYWORDS, DIGIKAM_TAGS, LIGHTROOM_TAGS, TIFF_CAPTION)
Fields = dict[Field, list[str]]

_DATE = re.compile(r"(\d{4})[:-](\d\d)[:-](\d\d)[T ](\d\d:\d\d:\d\d).*")
_DEGREES = re.compile(r"(\d+),(\d+\.\d+)([NSEW])")
_FRACTION = re.compile(r"(\d{1,10})/([1-9]\d{0,9})")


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

    @classmethod
    def read(cls, file: Path) -> Self:
        with open_bytes(file) as stream:
            data = stream.read(MAX_BYTES + 1)
        try:
            if len(data) > MAX_BYTES:
                raise ScenecapsError(f"larger than {MAX_BYTES // 10**6} MB")
            return cls(data)
        except ScenecapsError as error:
            raise ScenecapsError(f"{file}: {error}; it is left as it is") from error

    @property
    def toolkit(self) -> str | None:
        """The program that wrote it last."""
        return self._root.get("{adobe:ns:meta/}xmptk")

    def __contains__(self, field: Field) -> bool:
        """Even if it is blank."""
        return bool(self._elements(field.tag))

    def __getitem__(self, field: Field) -> list[str]:
        """Its texts. Of one text in several languages, only the default, or else the first."""
        texts = []
        for element in self._elements(field.tag):
            items = sorted(element.iter(f"{{{_RDF}}}li"), key=lambda item: item.get(_LANGUAGE) != _DEFAULT)
            texts += [one.text for one in items or [element] if one.text and one.text.strip()]
        return texts[:1] if field.container == "Alt" else texts

    def __setitem__(self, field: Field, texts: Sequence[str]) -> None:
        """A text in several languages takes one for the default, and keeps its translations."""
        if field.container == "Alt":
            self._set_language(field, _DEFAULT, texts[0] if texts else None)
        else:
            self._set(field, [(None, text) for text in texts])

    def has(self, tag: str, text: str) -> bool:
        return any(element.text == text for element in self._elements(tag))

    def value(self, tag: str) -> Any:
        """A property as a text, a list, or a structure's pairs of tag and value. It is "" if absent."""
        return next(filter(None, map(_value, self._elements(tag))), "")

    def parts(self) -> dict[str, Part]:
        """Each property besides WORDS, and each translation."""
        values: dict[str, Any] = {}
        for element in self._elements():
            languages = _languages(element)
            values |= {f"{element.tag} {language}": text for language, text in languages.items()}
            if not languages:
                values[element.tag] = _value(element)
        words = {field.tag + ending for field in (*WORDS, MEMORY) for ending in ("", f" {_DEFAULT}")}
        return {
            key: Part(_hash(value), _hash(_rounded(key, value)))
            for key, value in values.items()
            if value and key not in words
        }

    def take(self, source: "Packet", key: str) -> None:
        """Make one of the `parts` as it is in the source, which may lack it."""
        tag, _, language = key.partition(" ")
        element = next(iter(source._elements(tag)), None)
        if language:
            like, name = self._elements(tag)[0] if element is None else element, etree.QName(tag)
            text = None if element is None else _languages(element).get(language)
            self._set_language(Field(like.prefix, name.namespace, name.localname, "Alt"), language, text)
        elif element is None or not _languages(element):
            self._put(tag, copy.deepcopy(element))

    def __bytes__(self) -> bytes:
        return etree.tostring(self._root.getroottree(), encoding="utf-8") + b"\n"

    def _set_language(self, field: Field, language: str, text: str | None) -> None:
        texts = {name: old for one in self._elements(field.tag) for name, old in _languages(one).items()}
        items = [(name, one) for name, one in ({_DEFAULT: None} | texts | {language: text}).items() if one]
        self._set(field, items)

    def _set(self, field: Field, items: Sequence[tuple[str | None, str]]) -> None:
        element = etree.Element(field.tag, nsmap={field.prefix: field.namespace})
        if field.container:
            container = etree.SubElement(element, f"{{{_RDF}}}{field.container}", nsmap={"rdf": _RDF})
            for language, text in items:
                attributes = {_LANGUAGE: language} if language else {}
                etree.SubElement(container, f"{{{_RDF}}}li", attributes).text = text
        elif items:
            element.text = items[0][1]
        self._put(field.tag, element if items else None)

    def _put(self, tag: str, element: Any) -> None:
        for description in self._descriptions():
            description.attrib.pop(tag, None)
            for old in description.findall(tag):
                description.remove(old)
        if element is not None:
            parent = next(self._descriptions(), None)
            if parent is None:
                parent = etree.SubElement(self._rdf, f"{{{_RDF}}}Description", {f"{{{_RDF}}}about": ""})
            element.tail = "\n  "
            parent.append(element)

    def _descriptions(self) -> Iterator[Any]:
        return self._rdf.iterchildren(f"{{{_RDF}}}Description")

    def _elements(self, tag: str | None = None) -> list[Any]:
        """Of one property, or of all. One that is written as an attribute is given as an element too."""
        found = []
        for description in self._descriptions():
            for name in filter(_is_property, description.attrib):
                if tag in (None, name):
                    space = etree.QName(name).namespace
                    prefixes = {prefix: one for prefix, one in description.nsmap.items() if one == space}
                    found.append(etree.Element(name, nsmap=prefixes))
                    found[-1].text = description.get(name)
            found += description.iterchildren(tag or etree.Element)
        return found


def _is_property(name: str) -> bool:
    return name.startswith("{") and not name.startswith(f"{{{_RDF}}}") and name != _LANGUAGE


def _languages(element: Any) -> dict[str, str]:
    items = element.iterfind(f"{{{_RDF}}}Alt/{{{_RDF}}}li")
    return {item.get(_LANGUAGE, _DEFAULT): item.text or "" for item in items if not len(item)}


def _value(element: Any) -> list[Any] | str:
    """RDF spells a structure in three ways."""
    value: list[Any] = [(name, text.strip()) for name, text in element.items() if _is_property(name) and text]
    for child in element.iterchildren(etree.Element):
        if _is_property(child.tag):
            value += [(child.tag, inner) for inner in [_value(child)] if inner]
        elif child.tag == f"{{{_RDF}}}Description":
            value += _value(child) or []
        else:
            return [_value(item) for item in child.iterchildren(etree.Element)]
    return sorted(value, key=str) or (element.text or element.get(f"{{{_RDF}}}resource", "")).strip()


def _rounded(key: str, value: Any) -> Any:
    if found := _DATE.fullmatch(str(value)):
        return found.groups()
    if found := _DEGREES.fullmatch(str(value)):
        return int(found[1]), round(float(found[2]), 3), found[3]
    if key.endswith("}GPSAltitude") and (found := _FRACTION.fullmatch(str(value))):
        return int(found[1]) // int(found[2])
    return value


def _hash(value: Any) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:8]
