"""The scene graph: the one value that every model, reader and drawing takes or gives."""

import json
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from os import PathLike
from typing import TYPE_CHECKING, Annotated, Any, Final, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    PlainValidator,
    StringConstraints,
    ValidationError,
    model_validator,
)

from scenecaps.core.errors import CONTROLS, ScenecapsError, explain
from scenecaps.core.migration import migrate, with_own_fields_renamed

if TYPE_CHECKING:
    from networkx import MultiDiGraph
    from supervision import Detections

RECORD_FORMAT = "scenecaps/1"
MAX_RECORD_OBJECTS = 10_000
Detail = Literal["brief", "full"]
INTERACTIONS: Final = "interactions"  # in an object's `unlabelled`
TAUGHT: Final = "taught"  # in the `seen_by` of a word that a user taught


def _check_corners(box: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
    if box[2] < box[0] or box[3] < box[1]:
        raise ValueError(f"a box is [x1, y1, x2, y2], not [x, y, width, height], but this is {list(box)}")
    return box


def _check_format(name: str) -> str:
    if name != RECORD_FORMAT:
        raise ValueError(f"this release reads {RECORD_FORMAT!r}, not {name!r}")
    return name


def _check_count(count: Any) -> int | str:
    count = int(count) if isinstance(count, str) and count.isascii() and count.isdecimal() else count
    if count != "many" and not (type(count) is int and 2 <= count <= 10**9):
        raise ValueError('a count is a whole number from 2, or "many"')
    return count


def _text_means(field: str) -> Callable[[Any], Any]:
    """Let people type "red" for {"label": "red"}."""
    return lambda value: {field: value} if isinstance(value, str) else value


def _digits(value: Any) -> Any:
    return str(value) if type(value) is int else value


def _none_is_empty(value: Any) -> Any:
    return [] if value is None else value


Coordinate = Annotated[FiniteFloat, Field(ge=-1e9, le=1e9)]
Box = Annotated[tuple[Coordinate, Coordinate, Coordinate, Coordinate], AfterValidator(_check_corners)]
Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Score = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int | Literal["many"], PlainValidator(_check_count)]
Pixels = Annotated[int, Field(gt=0, le=10**9)]


class _Part(BaseModel):
    # Fields that this release does not know pass through every command untouched.
    model_config = ConfigDict(extra="allow")


class Face(_Part):
    """Someone whom the photo's owner has named in a photo manager."""

    name: str
    box: Box | None = None  # as fractions of the upright photo
    is_pet: bool | None = None
    object: int | None = None  # the id of the object that got the name


class Tagged(_Part):
    """What a photo and its sidecars said of it when they were last read."""

    stamp: str | None = None  # a hash of those files' sizes and times
    taken: str | None = None
    place: dict[str, str] | None = None
    title: str | None = None
    description: str | None = None
    keywords: list[str] | None = None
    faces: list[Face] | None = None


class ImageInfo(_Part):
    """Which photo a graph is of. The size is that of the upright photo."""

    path: str | None = None
    id: Annotated[str | None, BeforeValidator(_digits)] = None
    width: Pixels | None = None
    height: Pixels | None = None
    digest: str | None = None  # SHA-256 of the file's bytes
    pixels: str | None = None  # a hash of the decoded picture, which new metadata leaves alone
    sketch: str | None = None  # the picture in a few greys, by which a retouched copy is known
    stamp: str | None = None  # the file's size and time, which spare a library's run the reading
    start: str | None = None  # in a library: the folder that a relative path was given in
    # In a library. A person may type either in any form, and it then differs from `as_tagged`.
    taken: Any = None  # such as "2019-07-14T15:02:11"
    place: Any = None  # the names of its "town", "region" and "country"
    as_tagged: Tagged | None = None

    @property
    def size(self) -> tuple[int, int] | None:
        return (self.width, self.height) if self.width and self.height else None


class Tag(_Part):
    """An object's attribute, or a word of the setting."""

    label: Label
    score: Score | None = None
    role: Label | None = None  # marks an action: the role that has no box, or "agent" if it takes none
    seen_by: list[str] | None = None


Tags = Annotated[list[Annotated[Tag, BeforeValidator(_text_means("label"))]], BeforeValidator(_none_is_empty)]


class SceneObject(_Part):
    """A thing in the photo. Models read `label`; `category` records the detector's class."""

    id: int
    label: Label | None = None
    name: Label | None = None  # a proper name, such as "Rex"
    count: Count | None = None  # how many it stands for, where they have no box each
    category: str | None = None
    box: Box | None = None
    score: Score | None = None
    seen_by: list[str] | None = None  # the witnesses that support it, as on the other parts
    attributes: Tags = Field(default_factory=list)
    unlabelled: list[Literal["interactions"]] | None = None  # the tasks for which nobody labelled it
    is_not: list[str] | None = None  # the names and labels that were suggested for it, and refused

    @model_validator(mode="after")
    def _needs_label_or_box(self) -> Self:
        if self.label is None and self.box is None:
            raise ValueError("an object needs a label, or a box where there is a photo")
        return self


class Relation(_Part):
    """A directed edge between two object ids."""

    subject: int
    predicate: Label
    object: int
    score: Score | None = None
    source: Literal["relation", "interaction"] | None = None
    role: Label | None = None  # of an interaction's object, such as V-COCO's "obj" and "instr"
    seen_by: list[str] | None = None


class Writing(_Part):
    """Text in the picture."""

    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
    box: Box | None = None
    score: Score | None = None
    object: int | None = None  # the id of what it is on
    seen_by: list[str] | None = None


class Mention(_Part):
    """The characters `text[start:end]` of a caption name this object."""

    start: int
    end: int
    object: int


class Told(_Part):
    """The characters `text[start:end]` of a caption tell this part of the graph.

    An object is given by its id, and the others by their positions; an attribute also has its object.
    """

    start: int
    end: int
    label: str  # as it was when the caption was written, which shows a later edit
    score: Score | None = None  # tells an edited part from one that moved into a deleted part's place
    object: int | None = None
    attribute: int | None = None
    relation: int | None = None
    setting: int | None = None
    writing: int | None = None
    kind: bool | None = None
    edited: bool | None = None  # a person changed the label, and left the score


class Wording(_Part):
    text: str
    mentions: list[Mention] = []
    told: list[Told] | None = None
    source: str | None = None  # "person", or "rules" where no network wrote it
    detail: Detail | None = None  # absent for "brief"
    check: str | None = None  # of the text as it was written, which shows a later edit


class Caption(Wording):
    brief: Wording | None = None  # of a full one: the sentence that it replaced, if that followed an edit


def _by_ids(relation: Any, objects: list[Any]) -> Any:
    """Let people type ["man", "riding", "horse"]."""
    if not isinstance(relation, list | tuple):
        return relation
    if len(relation) != 3:
        raise ValueError(
            f"a relation as a list is [subject, predicate, object], but this has {len(relation)} items"
        )

    def id_of(end: Any) -> Any:
        if not isinstance(end, str):
            return end
        fields = (item if isinstance(item, dict) else getattr(item, "__dict__", {}) for item in objects)
        found = [
            item.get("id")
            for item in fields
            if plain_label(end)
            in (plain_label(str(item.get(name) or "")) or None for name in ("label", "name"))
        ]
        if len(found) != 1:
            cause = (
                f"{len(found)} objects are called that; give their ids"
                if found
                else "no object is called that"
            )
            raise ValueError(f"the relation {list(relation)} names {end!r}, but {cause}")
        return found[0]

    return {"subject": id_of(relation[0]), "predicate": relation[1], "object": id_of(relation[2])}


class SceneGraph(_Part):
    """One photo's scene graph and caption. Its attributes are the fields of a record (docs/records.md)."""

    format: Annotated[str, AfterValidator(_check_format)] = RECORD_FORMAT
    image: Annotated[ImageInfo | None, BeforeValidator(_text_means("path"))] = None
    model: str | None = None
    objects: list[SceneObject]
    relations: Annotated[list[Relation], BeforeValidator(_none_is_empty)] = []
    setting: Tags = []
    kind: Annotated[Tag | None, BeforeValidator(_text_means("label"))] = None
    writing: list[Annotated[Writing, BeforeValidator(_text_means("text"))]] | None = None
    review: list[str] | None = None
    caption: Annotated[Caption | None, BeforeValidator(_text_means("text"))] = None
    references: list[str] | None = None
    error: str | None = None
    as_described: str | None = None
    by_rules: str | None = None
    image_vector: str | None = None
    box_vectors: str | None = None
    maybe_shown: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _number_objects(cls, record: Any) -> Any:
        if not isinstance(record, dict):
            raise ValueError('a record is a JSON object such as {"objects": [{"label": "dog"}]}')
        objects = record.get("objects", [] if record.get("error") else None)
        if not isinstance(objects, list):
            return record
        if len(objects) > MAX_RECORD_OBJECTS:  # before they take a thousand bytes each
            raise ValueError(
                f"it has {len(objects):,} objects, and a record's limit is {MAX_RECORD_OBJECTS:,}"
            )
        objects = list(map(_text_means("label"), objects))
        taken = {
            str(item.get("id") if isinstance(item, dict) else getattr(item, "id", "")) for item in objects
        }
        free_ids = (number for number in count() if str(number) not in taken)
        numbered = [
            item | {"id": next(free_ids)} if isinstance(item, dict) and item.get("id") is None else item
            for item in objects
        ]
        record = with_own_fields_renamed(record | {"objects": numbered})
        if isinstance(relations := record.get("relations"), list):
            record["relations"] = [_by_ids(one, record["objects"]) for one in relations]
        return record

    @model_validator(mode="after")
    def _check_ids(self) -> Self:
        ids = Counter(item.id for item in self.objects)
        if len(ids) < len(self.objects):
            raise ValueError(f"two objects have the id {ids.most_common(1)[0][0]}")
        for position, relation in enumerate(self.relations):
            for end in (relation.subject, relation.object):
                if end not in ids:
                    raise ValueError(
                        f"relations[{position}] ({relation.predicate!r}) names object {end}, "
                        "but no object has that id"
                    )
        for position, writing in enumerate(self.writing or ()):
            if writing.object is not None and writing.object not in ids:
                raise ValueError(
                    f"writing[{position}] names object {writing.object}, but no object has that id"
                )
        return self

    @model_validator(mode="after")
    def _migrate(self) -> Self:
        migrate(self)
        return self

    @classmethod
    def from_record(cls, record: "dict[str, Any] | SceneGraph") -> Self:
        """Make a graph from a dictionary, or copy a graph. An invalid record raises `ScenecapsError`."""
        if isinstance(record, SceneGraph):
            record = record.model_dump(warnings=False)
        try:
            return cls.model_validate(record)
        except ValidationError as error:
            raise ScenecapsError(explain(error)) from error

    @classmethod
    def from_supervision(
        cls,
        detections: "Detections",
        *,
        class_names: Sequence[str] | Mapping[int, str] | None = None,
        path: str | PathLike[str] | None = None,
        size: tuple[int, int] | None = None,
    ) -> Self:
        """Make a graph of the objects in a `supervision.Detections`, with their positions as ids.

        Boxes, confidences and tracker ids are kept. Masks and other data are left out, with a warning.

        Args:
            detections: boxes in pixels of the upright photo.
            class_names: the name of each `class_id`. The default is `detections.data["class_name"]`.
            path: the photo's file.
            size: the photo's width and height.
        """
        from scenecaps.core.interchange import record_of_detections

        return cls.from_record(record_of_detections(detections, class_names, path, size))

    def to_networkx(self) -> "MultiDiGraph":
        """Convert to a NetworkX graph, with a node for each object id and an edge for each relation.

        Their fields become attributes, and the record's other fields are in the result's `graph`.
        It needs `pip install networkx`.
        """
        from scenecaps.core.interchange import network_of_record

        return network_of_record(self.model_dump(exclude_none=True))

    @property
    def size(self) -> tuple[int, int] | None:
        """The photo's width and height, if the record gives both."""
        return self.image.size if self.image else None

    def ranked_relations(self) -> list[Relation]:
        """The relations, best first, by the product of subject, predicate and object scores."""
        scores = {item.id: confidence(item) for item in self.objects}
        return sorted(
            self.relations, key=lambda edge: -scores[edge.subject] * confidence(edge) * scores[edge.object]
        )

    def to_json(self) -> str:
        """The record, as one line of JSON."""
        failed = self.error is not None and not self.objects
        record = self.model_dump(
            exclude_none=True, exclude={"objects", "relations", "setting"} if failed else None
        )
        return json_line(record)


def without_place(graph: SceneGraph) -> SceneGraph:
    """The record as it leaves its library."""
    image = graph.image
    if not image or not (image.as_tagged or image.stamp or isinstance(image.place, dict)):
        return graph  # outside a library, a plain `place` is a field of the user's own
    tagged = (image.as_tagged or Tagged()).model_copy(update={"place": None, "stamp": None})
    fields = {"place": None, "as_tagged": None if tagged == Tagged() else tagged}
    return graph.model_copy(update={"image": image.model_copy(update=fields)})


def json_line(record: dict[str, Any] | str) -> str:
    """Letters stay readable. What could steer a terminal is a JSON escape, and so reads back the same."""
    return CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(record, ensure_ascii=False))


def confidence(part: SceneObject | Relation | Tag | Writing) -> float:
    """A missing score is 1: a person put that part there."""
    return 1.0 if part.score is None else part.score


def drop_unsure(graph: SceneGraph, least: float) -> None:
    """Take what scores less out of this very graph. An object's relations go with it."""
    graph.objects = [item for item in graph.objects if confidence(item) >= least]
    ids = {item.id for item in graph.objects}
    graph.relations = [
        edge for edge in graph.relations if confidence(edge) >= least and {edge.subject, edge.object} <= ids
    ]
    graph.setting = [tag for tag in graph.setting if confidence(tag) >= least]
    kept = (one for one in graph.writing or () if confidence(one) >= least)
    graph.writing = [one for one in kept if one.object is None or one.object in ids] or None
    graph.kind = graph.kind if graph.kind and confidence(graph.kind) >= least else None
    for item in graph.objects:
        item.attributes = [tag for tag in item.attributes if confidence(tag) >= least]


def plain_label(label: str) -> str:
    """The form in which models read a label: "Dining_Table" is "dining table"."""
    return " ".join(unicodedata.normalize("NFKC", label).replace("_", " ").lower().split())
