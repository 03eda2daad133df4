"""A graph told by rules: the long description, the baseline, and the search's last resort."""

from collections.abc import Iterator

from scenecaps.core.graph import Caption, confidence, plain_label
from scenecaps.language.lexicon import lexicon
from scenecaps.language.phrases import look_of, name_of, number_word, placings
from scenecaps.models.captions.content import Content, grouped, whole
from scenecaps.models.captions.parts import AND, WITH, Facts, Link, Step, Thing, prominence, union
from scenecaps.models.captions.wording import Writer

NO_OBJECTS = "No objects were found."
RULES = "rules"  # a caption's source
OBJECTS_A_CLAUSE, CLAUSES_A_SENTENCE, THINGS_A_LIST = 3, 3, 6
MAIN_LABELS = 2


def in_full(facts: Facts, edited: int = 0) -> Caption:
    """Every fact, a sentence for each subject."""
    return _told(whole(facts, facts.all), edited, brief=False).model_copy(update={"detail": "full"})


def in_brief(facts: Facts, among: int, edited: int = 0) -> Caption:
    """What is required, the best triplet or else the main things, and the surest word of the setting."""
    graph = facts.graph
    keep = facts.with_owners(facts.required(among, edited) | facts.main_triplet(among, least=0))
    objects = sorted(
        (item for item in graph.objects if facts.objects[item.id] & among), key=prominence, reverse=True
    )
    if not keep & union(facts.relations):
        main = grouped(objects, lambda item: plain_label(item.label or ""))[:MAIN_LABELS]
        keep |= union(facts.objects[item.id] for same in main for item in same)
    if graph.setting:
        keep |= facts.setting[max(range(len(graph.setting)), key=lambda at: confidence(graph.setting[at]))]
    return _told(whole(facts, keep), edited, brief=True)


def _told(content: Content, edited: int, *, brief: bool) -> Caption:
    if not content.things:
        return Caption(text=NO_OBJECTS, told=[], source=RULES)
    teller = _Teller(content)
    clauses = list(teller.clauses(brief))
    writer = Writer(content.facts, edited)
    if brief and len(clauses) <= CLAUSES_A_SENTENCE:
        steps = [step for clause in clauses for step in (AND, *clause)][1:]
        writer.sentence([*steps, *teller.setting(steps, with_things=True)])
        return writer.text.caption(RULES)
    for clause in clauses[:1]:
        clause += teller.setting(clause)
    if rest := teller.setting([], with_things=True):
        if clauses[1:] and teller.ends_in_a_list and rest[0].kind == "name":
            clauses[-1] += [AND, *rest]
        else:
            clauses.append(rest)
    for clause in clauses:
        writer.sentence(clause, finite=True)
    return writer.text.caption(RULES)


class _Teller:
    def __init__(self, content: Content) -> None:
        self._content = content
        self._qualities = {same[0].owner: same for same in grouped(content.qualities, lambda one: one.owner)}
        self.ends_in_a_list = False
        self._named: set[Thing] = set()
        self._setting = [thing for thing in content.things if thing.setting]

    def clauses(self, brief: bool) -> Iterator[list[Step]]:
        """The main triplet's subject first. Each goes on with what it named, so a reader can follow."""
        content = self._content
        main = content.facts.main_triplet(content.required, least=0)
        order = {thing: place for place, thing in enumerate(content.things)}
        objects = {link.object for link in content.links if link.object is not link.subject}
        links = sorted(content.links, key=lambda link: -link.score)
        waiting = {same[0].subject: same for same in grouped(links, lambda link: link.subject)}

        def urgency(thing: Thing) -> tuple[bool, bool, bool, int]:
            is_main = any(link.facts & main and link.score < 1 for link in waiting[thing])
            return not is_main, thing not in self._named, thing in objects, order[thing]

        while waiting:
            links = waiting.pop(min(waiting, key=urgency))
            by_object = grouped(links, lambda link: link.object)
            for start in range(0, len(by_object), OBJECTS_A_CLAUSE):
                yield self._clause(by_object[start : start + OBJECTS_A_CLAUSE])
        others = [thing for thing in content.things if thing.objects and thing not in self._named]
        for thing in () if brief else others:
            if any(look_of(one.label).place == "action" for one in self._qualities.get(thing, ())):
                yield self._name(thing)
        others = [thing for thing in others if thing not in self._named]
        self.ends_in_a_list = bool(others)
        for start in range(0, len(others), THINGS_A_LIST):
            yield [
                step for thing in others[start : start + THINGS_A_LIST] for step in (AND, *self._name(thing))
            ][1:]

    def _clause(self, by_object: list[list[Link]]) -> list[Step]:
        steps = self._name(by_object[0][0].subject)
        alike = grouped(by_object, lambda links: tuple(plain_label(link.label) for link in links))
        for link in (link for same in alike for links in same for link in links):
            steps += [Step("link", link, "", link.label), *self._name(link.object)]
        return steps

    def _name(self, thing: Thing) -> list[Step]:
        name, count = name_of(thing.label), len(thing.objects)
        is_counted = count > 1 and not (name.plural or lexicon().is_mass(name.words))
        qualities = () if thing in self._named else self._qualities.get(thing, ())
        self._named.add(thing)
        step = Step("name", thing, number_word(count) if is_counted else "", thing.label)
        return [step, *(Step("quality", one, "", one.label) for one in qualities)]

    def setting(self, sentence: list[Step], *, with_things: bool = False) -> list[Step]:
        """The words of the setting not yet told, to end that sentence: its places, and maybe the rest."""
        steps: list[Step] = []
        used = set()
        for thing in list(self._setting):
            is_listed = lexicon().has_flag("noun", thing.label, "overhead")  # few things are in the sky
            lead = None if is_listed else next(iter(placings(thing.label)), None)
            is_phrase = lead is not None and not lead.endswith((" a", " an", " the"))  # "at night"
            if (
                lead is None
                or not (sentence or is_phrase)
                or (lead[:2] in used and not (with_things or is_phrase))
            ):
                continue
            used.add(lead[:2])
            steps.append(Step("place", thing, lead, thing.label))
            self._setting.remove(thing)
        listed = (
            [step for thing in self._setting for step in (AND, *self._name(thing))][1:] if with_things else []
        )
        if sentence:
            return [*steps, *([WITH, *listed] if listed else [])]
        return [*listed, *steps]
