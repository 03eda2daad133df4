"""`--neutral` on a photo's record, where it may change the models' words and not a person's."""

from scenecaps.core.graph import SceneGraph
from scenecaps.edits.original import describing_model
from scenecaps.edits.work import work_of
from scenecaps.language.lexicon import lexicon


def make_guesses_neutral(graph: SceneGraph) -> None:
    """`as_described` changes along, or the new words would pass for edits."""
    words, work = lexicon(), work_of(graph)
    original, typed = work.original, {fact for fact, _ in (*work.facts, *work.noted)}
    for item in graph.objects:
        if item.label and item.score is not None and item.id not in work.renamed:
            if original.categories is not None:
                original.categories.setdefault(item.id, item.label)
            item.label = words.neutral(item.label)
            original.objects[item.id] = item.label, original.objects[item.id][1]
        for tag in list(item.attributes) if words.is_person(item.label) else ():
            if not words.is_neutral(tag.label) and (fact := ("attribute", item.id, tag.label)) not in typed:
                item.attributes.remove(tag)
                original.facts = [one for one in original.facts if one != fact]
    graph.as_described = original.packed(describing_model(graph.model_dump(exclude_none=True)))
