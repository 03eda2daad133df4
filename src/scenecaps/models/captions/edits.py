"""A person's changes as the captioner needs them: facts that must be told, in the old caption's places."""

from scenecaps.core.graph import SceneObject, Wording
from scenecaps.edits.told import told_parts, word_of
from scenecaps.edits.work import work_of
from scenecaps.models.captions.parts import Facts, union


class Edits:
    def __init__(self, facts: Facts) -> None:
        graph, bits, work = facts.graph, {id(part): bit for bit, part in facts.parts()}, work_of(facts.graph)
        own = [
            *(item for number, item in work.objects.items() if number in work.renamed or item.count),
            *(part for _, part in work.facts),
        ]
        self.facts = union(bits.get(id(part), 0) for part in own if part.score is not None)
        # A long description is no model for one sentence, so it keeps the one that it replaced.
        last = graph.caption.brief if graph.caption and graph.caption.detail == "full" else graph.caption
        changes = {}
        for one, part in told_parts(graph.model_copy(update={"caption": last})):
            is_own = part.score is None or (isinstance(part, SceneObject) and part.name)
            if (bit := bits.get(id(part), 0)) and is_own and (one.edited or one.label != word_of(part)):
                self.facts |= bit
            if one.label != word_of(part):
                changes[one.start, one.end] = word_of(part) or ""
        is_followed = last and last.told is not None and self.facts
        self.brief = Wording(**last.model_dump(exclude={"brief"})) if last and is_followed else None
        self.text = self.brief.text if self.brief else ""  # with the new words in the old ones' places
        for (start, end), word in sorted(changes.items(), reverse=True) if self.brief else ():
            self.text = self.text[:start] + word + self.text[end:]
