"""One image's graph, gathered piece by piece from a data set's file."""

from collections.abc import Iterable
from typing import Any

from scenecaps.core.graph import ImageInfo, Relation, SceneGraph, SceneObject, Tag
from scenecaps.formats.common.fields import as_list, key_of
from scenecaps.formats.common.tally import Tally


class GraphParts:
    """Objects go by the file's own ids, which stay wherever they are integers."""

    def __init__(self, image: ImageInfo) -> None:
        self.image = image
        self.objects: dict[str, SceneObject] = {}
        self.relations: list[Relation] = []

    def add_object(self, file_id: Any, **fields: Any) -> SceneObject:
        key = key_of(file_id)
        if key in self.objects:
            raise ValueError(f"two objects of one image have the id {key}")
        # Negative numbers cannot collide with the ids that stay.
        number = int(key) if is_integer(key) else -1 - len(self.objects)
        self.objects[key] = SceneObject(id=number, **fields)
        return self.objects[key]

    def add_relation(
        self, subject: Any, predicate: str, target: Any, tally: Tally, score: Any = None
    ) -> None:
        first, second = self.objects.get(key_of(subject)), self.objects.get(key_of(target))
        if first is None or second is None:
            tally.count("relations left out, since an end is not among the objects")
        elif _is_blank(predicate):
            tally.count("relations left out, since the predicate is blank")
        else:
            self.relations.append(
                Relation(subject=first.id, predicate=predicate, object=second.id, score=score)
            )

    def graph(self, **fields: Any) -> SceneGraph:
        return SceneGraph(
            image=self.image, objects=list(self.objects.values()), relations=self.relations, **fields
        )


def is_integer(key: str) -> bool:
    """Whether this text comes back unchanged from an integer, as "007" does not."""
    return key.isdecimal() and str(int(key)) == key


def image_info(image_id: Any, path: Any, entry: dict[str, Any], coco_id: Any = None) -> ImageInfo:
    """`entry` may hold a width and a height."""
    extra: dict[str, Any] = {} if coco_id is None else {"coco_id": key_of(coco_id)}
    return ImageInfo(
        path=path, id=key_of(image_id), width=entry.get("width"), height=entry.get("height"), **extra
    )


def attribute_tags(words: Any, tally: Tally) -> Iterable[Tag]:
    for word in as_list(words or [], "attributes"):
        if _is_blank(word):
            tally.count("blank attributes left out")
        else:
            yield Tag(label=word)


def _is_blank(word: Any) -> bool:
    return isinstance(word, str) and not word.strip()
