"""Which of a record's objects each noun of a sentence means."""

from collections.abc import Callable, Iterable, Sequence
from math import inf

from scenecaps.core.graph import SceneGraph, SceneObject, confidence, plain_label
from scenecaps.edits.wordings import is_broader, noun_key, says_noun, setting_key, sort_of, verb_key
from scenecaps.language.names import identities
from scenecaps.language.word_classes import ONE_OF, SOMEONE

_ALIVE = ("person", "animal")

Trait = tuple[str, ...]  # an attribute, or a relation's side and predicate, maybe with its other end
Test = Callable[[SceneObject, SceneObject], bool]  # of a noun and an object


def kind_of(noun: SceneObject) -> str | None:
    """None for a bare name, whose label is the parser's guess."""
    return None if noun.name and noun.label in (SOMEONE, "person") else noun.label


def size_of(objects: Iterable[SceneObject]) -> float:
    return sum(inf if item.count == "many" else item.count or 1 for item in objects)


class Matching:
    """`meant` has the objects of each noun's id. A noun that has none is new, or a word of the setting."""

    def __init__(
        self, sentence: SceneGraph, graph: SceneGraph, told: Sequence[int], earlier: "Matching | None" = None
    ) -> None:
        """`told` has the ids that the old caption told, in its order. `earlier` is that caption's own."""
        self.sentence, self.meant = sentence, {noun.id: list[SceneObject]() for noun in sentence.objects}
        self._known, self._told = identities(graph), {number: place for place, number in enumerate(told)}
        self._said, self._traits = _traits(sentence), _traits(graph)
        self._earlier: dict[int, set[Trait]] = {}  # what the old caption said of each object
        self._unswapped = {setting_key(tag.label) for tag in graph.setting}  # words that replace nothing
        self._called: dict[int, tuple[object, ...]] = {}  # and its noun for it
        if earlier:
            self._recall(earlier)
        self._groups = {edge.subject: edge.object for edge in sentence.relations if edge.predicate == ONE_OF}
        self._free = {item.id: item for item in graph.objects}
        self._take(self._is_namesake, told=None)
        self._take(self._is_as_before, told=True)
        self._take(self._is_same, told=True)
        self._take(self._is_akin, told=True)
        if earlier:
            self._take(self._is_swapped, told=True)
        self._take(self._is_same, told=False)
        self._take(self._is_akin_and_placed, told=False)
        self._take_members()

    def nouns_of(self, item: SceneObject) -> list[SceneObject]:
        return [noun for noun in self.sentence.objects if any(one is item for one in self.meant[noun.id])]

    def _recall(self, earlier: "Matching") -> None:
        traits = _traits(earlier.sentence)
        for noun in earlier.sentence.objects:
            self._earlier |= {item.id: traits[noun.id] for item in earlier.meant[noun.id]}
            if noun.id not in earlier._groups:
                self._called |= {item.id: _wording(noun) for item in earlier.meant[noun.id]}
            if not earlier.meant[noun.id]:
                self._unswapped.add(setting_key(noun.name or noun.label or ""))

    def _take(self, fits: Test, *, told: bool | None) -> None:
        """The pairs that agree most in what is said of them go first, and then those in the same order."""
        nouns = [noun for noun in self.sentence.objects if noun.id not in self._groups]
        wanting = [(place, noun) for place, noun in enumerate(nouns) if self._lacks(noun)]
        pairs = [
            (self._rank(noun, place, item), noun, item)
            for place, noun in wanting
            for item in self._free.values()
            if told in (None, item.id in self._told) and fits(noun, item)
        ]
        for _, noun, item in sorted(pairs, key=lambda pair: pair[0]):
            if item.id in self._free and (noun.count == "many" or self._lacks(noun)):
                self.meant[noun.id].append(self._free.pop(item.id))

    def _rank(self, noun: SceneObject, place: int, item: SceneObject) -> tuple[float, ...]:
        is_odd = bool(item.count and not noun.count)
        is_other_sort = sort_of(noun.label) != sort_of(self._known[item.id].label)
        order = place, self._told.get(item.id, 0), -confidence(item)
        return is_odd, -len(self._shared(noun, item)), is_other_sort, bool(noun.count), *order

    def _lacks(self, noun: SceneObject) -> bool:
        return size_of(self.meant[noun.id]) < (2 if noun.count == "many" else noun.count or 1)

    def _shared(self, noun: SceneObject, item: SceneObject) -> set[Trait]:
        return self._said[noun.id] & (self._traits[item.id] | self._earlier.get(item.id, set()))

    def _is_namesake(self, noun: SceneObject, item: SceneObject) -> bool:
        name = self._known[item.id].name
        return bool(name) and plain_label(noun.name or noun.label or "") == plain_label(name or "")

    def _is_as_before(self, noun: SceneObject, item: SceneObject) -> bool:
        return self._called.get(item.id) == _wording(noun)

    def _is_same(self, noun: SceneObject, item: SceneObject) -> bool:
        label, name = self._known[item.id]
        if noun.name and (name or not kind_of(noun)):
            return not name and plain_label(noun.name) == plain_label(label or "")  # "Lily" for a lily
        wordings = (noun.label, *(f"{tag.label} {noun.label}" for tag in noun.attributes))
        return any(says_noun(words, label) for words in wordings)

    def _is_akin(self, noun: SceneObject, item: SceneObject) -> bool:
        said, (label, name) = kind_of(noun), self._known[item.id]
        return bool(said and not (noun.name and name)) and (
            is_broader(said, label) or is_broader(label, said)
        )

    def _is_akin_and_placed(self, noun: SceneObject, item: SceneObject) -> bool:
        """An object that was never told needs a reason: the same relation, or that it alone can be meant."""
        is_only = sum(self._is_like(noun, other) for other in self._free.values()) <= size_of([noun])
        is_placed = any(len(trait) == 3 for trait in self._shared(noun, item))
        is_vague = sort_of(noun.label) == "person" or is_broader(kind_of(noun), self._known[item.id].label)
        return self._is_like(noun, item) and (is_placed or (is_only and is_vague))

    def _is_like(self, noun: SceneObject, item: SceneObject) -> bool:
        label, name = self._known[item.id]
        if kind_of(noun):
            return self._is_akin(noun, item)
        is_placed = any(len(trait) == 3 for trait in self._shared(noun, item))
        return not name and (sort_of(label) == "person" or (sort_of(label) == "animal" and is_placed))

    def _is_swapped(self, noun: SceneObject, item: SceneObject) -> bool:
        """Whether the noun stands where the old caption had this object."""
        said, label = kind_of(noun), self._known[item.id].label
        sort, was = sort_of(said), sort_of(label) if label else "person"
        is_of_a_sort = was in _ALIVE and (sort == was or not said)
        if self.meant[noun.id]:  # "a man and a woman" became "two men"
            return is_of_a_sort and noun.count != "many" and _wording(noun) not in self._called.values()
        if (sort == "place") != (was == "place") or setting_key(noun.name or said or "") in self._unswapped:
            return False
        stand_alone = not (self._said[noun.id] or self._earlier.get(item.id))
        return is_of_a_sort or stand_alone or bool(self._shared(noun, item))

    def _take_members(self) -> None:
        """In "two dogs, one of them jumping", the one is among the two."""
        taken = set[int]()
        for noun in (noun for noun in self.sentence.objects if noun.id in self._groups):
            group = self.meant[self._groups[noun.id]]
            others = [item for item in self._free.values() if self._is_same(noun, item)]
            pool = [item for item in (group if group[1:] else others) if item.id not in taken]
            pool.sort(key=lambda item: -len(self._shared(noun, item)))
            self.meant[noun.id] = pool[: noun.count if isinstance(noun.count, int) else 1]
            taken.update(item.id for item in self.meant[noun.id])


def _wording(noun: SceneObject) -> tuple[object, ...]:
    return noun.label, noun.name, noun.count


def _traits(graph: SceneGraph) -> dict[int, set[Trait]]:
    keys = {item.id: noun_key(item.name or item.label) for item in graph.objects}
    traits: dict[int, set[Trait]] = {
        item.id: {(verb_key(tag.label),) for tag in item.attributes} for item in graph.objects
    }
    for edge in graph.relations:
        words = verb_key(edge.predicate)
        last = words.rpartition(" ")[2]  # "sitting on" is like "laying on"
        for side, own, other in (
            ("subject", edge.subject, edge.object),
            ("object", edge.object, edge.subject),
        ):
            traits[own] |= {(side, words), (side, last), (side, words, keys[other])}
    return traits
