"""Labels that the captioner has not learned: a known one stands in, and the caption gets the new one back."""

import re
from collections.abc import Collection
from dataclasses import replace

from scenecaps.language.finder import setting_nouns
from scenecaps.language.inflection import indefinite_article
from scenecaps.language.lexicon import lexicon
from scenecaps.models.captions.assembly import AND, COPIED, COUNTS, SETTING, CaptionGraph, Node
from scenecaps.models.captions.settings import CaptionSettings
from scenecaps.models.captions.vocabulary import PLACEHOLDER, synonym_groups
from scenecaps.perception.labels import LabelVectors

MIN_LIKENESS = 0.5  # the cosine from which a known label means much the same as a new one
Copies = dict[str, str]  # by stand-in, the label that it stands for


class StandIns:
    def __init__(self, settings: CaptionSettings, vectors: LabelVectors) -> None:
        self._vectors = vectors
        places = set(setting_nouns().kinds.values()) if settings.assembly.max_setting else set()
        self._known = {
            "object": set(settings.objects),
            "setting": set(settings.objects),
            "predicate": {*settings.predicates, AND},
            "attribute": {*settings.attributes, *COUNTS, SETTING},
        }
        # "Man" or "skier" would bring more to a caption than the new label says.
        self._candidates = {
            role: sorted(
                label
                for label in known
                if "<" not in label and (label == "person" or not lexicon().is_person(label))
            )
            for role, known in self._known.items()
        }
        self._candidates["object"] = [label for label in self._candidates["object"] if label not in places]
        self._candidates["setting"] = [label for label in self._candidates["setting"] if label in places]
        self._fixed: dict[tuple[str, str], str | None] = {}

    def expect(self, role: str, labels: set[str]) -> None:
        """Read the other models' rare words without the text model, which takes seconds to load."""
        for label in labels - self._known[role]:
            rest = label.partition(" ")[2]  # "sitting behind" as "behind"
            self._fixed[role, label] = rest if rest in self._known[role] else None

    def readable(self, graph: CaptionGraph) -> tuple[CaptionGraph, Copies]:
        """The graph in known labels. A part for which nothing can stand in is left out."""
        taken = {label for node in graph.nodes for label in (node.label, *node.attributes)}
        taken |= {predicate for _, predicate, _ in graph.edges}
        copies: Copies = {}
        readings: dict[tuple[str, str], str | None] = {}

        def read(role: str, label: str) -> str | None:
            if label in self._known[role]:
                return label
            if (role, label) not in readings:
                reading = readings[role, label] = self._stand_in(role, label, taken | copies.keys())
                copies.update({reading: label} if reading else {})
            return readings[role, label]

        positions: dict[int, int] = {}
        nodes: list[Node] = []
        for position, node in enumerate(graph.nodes):
            if label := read("setting" if SETTING in node.attributes else "object", node.label):
                positions[position] = len(nodes)
                attributes = [read("attribute", word) for word in node.attributes] + [COPIED] * (
                    label != node.label
                )
                nodes.append(replace(node, label=label, attributes=tuple(filter(None, attributes))))
        edges = tuple(
            (positions[subject], known, positions[object_])
            for subject, predicate, object_ in graph.edges
            if subject in positions and object_ in positions and (known := read("predicate", predicate))
        )
        return CaptionGraph(tuple(nodes), edges, graph.summary), copies

    def _stand_in(self, role: str, label: str, taken: Collection[str]) -> str | None:
        if (role, label) in self._fixed:
            return None if self._fixed[role, label] in taken else self._fixed[role, label]
        if not any(map(str.isalnum, label)):
            return None
        free = [known for known in self._candidates[role] if known not in taken]
        nearest, likeness = self._vectors.nearest(label, free) if free else (None, 0.0)
        if likeness >= MIN_LIKENESS:
            return nearest
        if role == "object" and PLACEHOLDER in self._known[role] and PLACEHOLDER not in taken:
            return PLACEHOLDER
        return None


def with_copies(text: str, copies: Copies) -> str:
    """The lower-case caption with each stand-in's names replaced, and "a" or "an" to match."""
    forms: dict[str, str] = {}
    for stand_in, label in copies.items():
        for name in synonym_groups().get(stand_in, (stand_in,)):
            forms |= {**dict.fromkeys(lexicon().plurals(name), lexicon().plural(label)), name: label}
    if not forms:
        return text

    def copy(found: re.Match[str]) -> str:
        words = forms[found[2]]
        return f"{indefinite_article(words)} {words}" if found[1] else words

    names = "|".join(map(re.escape, sorted(forms, key=len, reverse=True)))
    return re.sub(rf"(?<!\S)(an? )?({names})(?![\w-])", copy, text)
