"""From a tagged text to its scene graph. What has no place in one is left out."""

from collections.abc import Iterator, Sequence

from scenecaps.core.graph import SceneGraph
from scenecaps.language import word_classes as closed
from scenecaps.language.inflection import is_known_verb, is_progressive, known_singular, parts_of_speech
from scenecaps.language.lexicon import lexicon
from scenecaps.language.parsing.sentence import NOUNS, Quote, Word
from scenecaps.language.parsing.text import Text
from scenecaps.language.parsing.things import Named, Things
from scenecaps.language.phrases import is_preposition
from scenecaps.language.setting import placings

_LONGEST = 200  # characters of a label
_HAVING = ("with", "has", "have")


class Reading:
    def __init__(self, words: Sequence[Word]) -> None:
        self._text = text = Text(words)
        self._things = things = Things(text)
        self.edges: dict[tuple[Named, str, Named], int] = {}  # with the position of its object
        self.setting = things.setting
        for member, group in things.members:
            self._relate([member], closed.ONE_OF, [group], member.at)
        for at, word in enumerate(words):
            head = words[word.head] if word.head is not None else None
            if at in things.spent or (word.role == "link" and self._places_a_list(at)):
                continue
            if word.role == "owner" and word.head is not None:
                self._relate(
                    things.of(word.head)[:1] if head and head.role in NOUNS else [],
                    closed.BELONGS,
                    things.of(at),
                    at,
                )
            elif word.role == "verb" and not text.is_negated(at):
                self._verb(at)
            elif word.role == "link" and not (head and head.role == "verb"):
                self._link(at, self._subjects(at), "")
            elif (
                word.role == "noun"
                and not head
                and things.all
                and text.lower[: text.start(at) - bool(text.article(at))][-1:] == ["with"]
            ):
                first = min(
                    things.all, key=lambda thing: thing.at
                )  # "with a stick in its mouth" passes for a clause
                self._relate([first], "with", things.of(at), at)
            elif (
                word.role == "adverb"
                and text.lower[at] in closed.WHEREABOUTS
                and not (head and head.role == "verb")
            ):
                self.setting.append(text.lower[at])
        self.things = sorted(filter(self._is_placed, things.all), key=lambda thing: thing.at)
        self.edges = {edge: at for edge, at in self.edges.items() if edge[0] in self.things}

    def _places_a_list(self, at: int) -> bool:
        """A desk that "has a lamp and a book on it" gives a lamp and a book on a desk."""
        text = self._text
        pronouns = [one for one in text.objects(at) if text.lower[one] in closed.PRONOUNS]
        if not pronouns or text.words[at - 1].role not in NOUNS:
            return False
        lists = ((one, text.objects(one)) for one in range(1, at) if text.lower[one] in _HAVING)
        start, nouns = next((one for one in lists if one[1] and at - 3 <= one[1][-1] < at), (0, []))
        held = [thing for noun in nouns for thing in self._things.of(noun)]
        edges = [edge for edge in self.edges if edge[2] in held and edge[1].split()[-1] in _HAVING]
        is_near = text.lower[pronouns[0]] in ("it", "them") and text.words[start - 1].role in NOUNS
        link = " ".join(text.lower[one] for one in self._words(at))
        for edge in edges:
            holders, place = (is_near and self._things.of(start - 1)) or [edge[0]], self.edges.pop(edge)
            words = "with" if holders != [edge[0]] else edge[1]
            self._relate(holders, words, [edge[2]] * (not held[1:]), place)
            self._relate([edge[2]], link, holders, at)
        return bool(edges)

    def _is_placed(self, thing: Named) -> bool:
        """A word that is neither introduced nor tied to another is more likely a slip than a thing."""
        text, ties = self._text, (edge for edge in self.edges if thing in edge)
        is_tied = any(words != closed.BELONGS or owner is thing for _, words, owner in ties)
        if not is_tied and text.colours(thing.at) and thing is not self._things.all[0]:
            return False
        is_first = thing.at == min(one.at for one in self._things.all)
        is_introduced = (
            text.article(thing.at) or text.words[thing.at].role != "noun" or text.under(thing.at, "listed")
        )
        return bool(
            is_tied or is_first or is_introduced or thing.name or thing.count or thing.looks or thing.actions
        )

    def _relate(self, subjects: Sequence[Named], words: str, objects: Sequence[Named], at: int) -> None:
        for subject in subjects:
            for target in (one for one in objects if one is not subject):
                self.edges.setdefault((subject, words, target), at)

    def _subjects(self, at: int) -> list[Named]:
        """All of a list, if this follows its last noun and is said of the first."""
        text, head = self._text, self._text.words[at].head
        if head is None or text.words[head].role not in NOUNS:
            return []
        first = text.first_of_list(head)
        is_plain = not any(one < at for noun in text.listed(first)[:-1] for one in text.under(noun, "verb"))
        is_shared = text.words[at].role == "verb" and text.words[first].head is None and is_plain
        nouns = text.listed(first if is_shared else head)
        if nouns[-1] > at:
            nouns = [head]
        return list(dict.fromkeys(thing for noun in nouns for thing in self._things.of(noun)))

    def _words(self, at: int) -> list[int]:
        more = (one for child in self._text.under(at, "more") if child > at for one in self._words(child))
        return sorted([at, *more])

    def _verb(self, at: int) -> None:
        text, things, subjects = self._text, self._things, self._subjects(at)
        own = self._words(at)
        adverbs = text.under(at, "adverb")
        if (
            text.phrase(at - 1, at - 1) in ("being", "has", "have") and text.words[at - 1].role == "other"
        ) or (at - 1 in adverbs and text.lower[at - 1].endswith("ly")):
            own.insert(0, at - 1)
        verb, objects = " ".join(text.lower[one] for one in own), text.objects(at)
        links = [link for link in text.under(at, "link") if link not in things.spent]
        if (
            own[-1] + 1 in adverbs
            and not objects
            and (links or text.lower[own[-1] + 1] not in closed.WHEREABOUTS - {"nearby"})
        ):
            verb += " " + text.lower[adverbs.pop(adverbs.index(own[-1] + 1))]
        targets = [thing for noun in objects for thing in things.of(noun)]
        self._relate(subjects, verb, targets, min(objects, default=at))
        said = [f"{verb} {self._spelt(noun)}" for noun in text.under(at, "noun") if things.is_phrase(noun)]
        is_told = bool(objects)
        for thing in subjects:
            thing.actions += said
        for link in links:
            if self._places_a_list(link):
                things.spent.add(link)
                continue
            is_told |= self._link(link, subjects, verb, is_first=not is_told, carried=targets)
        if not is_told:
            for thing in subjects:
                thing.actions.append(verb)
        self.setting += [text.lower[one] for one in adverbs if text.lower[one] in closed.WHEREABOUTS]

    def _link(
        self,
        at: int,
        subjects: list[Named],
        verb: str,
        *,
        is_first: bool = True,
        carried: Sequence[Named] = (),
    ) -> bool:
        """Whether it has told the verb too."""
        text, things, is_told = self._text, self._things, False
        if text.is_negated(at):
            return True
        link = " ".join(text.lower[one] for one in self._words(at))
        is_place = text.lower[at] in closed.LOCATIVES and not (link == "by" and not is_progressive(verb))
        is_place |= link == "with" and verb.startswith(("wear", "hold", "carr", "has", "hav"))
        for noun in text.objects(at):
            words, targets = link, things.of(noun)
            if text.lower[noun] in closed.SIDES and text.of(noun) in things.spent:
                words = f"{link} {self._spelt(noun)} of"
            is_aim = link == "at" and any(thing.is_alive for thing in targets)
            full = words if not verb or (is_place and not is_first and not is_aim) else f"{verb} {words}"
            if things.is_phrase(noun) and text.words[noun].role == "listed":
                continue
            if things.is_phrase(noun) and things.is_time(noun):
                self._time(at, noun)
                continue
            if carried and text.lower[noun] in closed.PRONOUNS and is_place:  # "has a bar in it"
                self._relate(carried, words, subjects, noun)
            elif things.is_phrase(noun):
                for thing in carried if carried and is_place and text.lower[noun] == "air" else subjects:
                    is_look = full == words and is_preposition(text.lower[at])
                    (thing.looks if is_look else thing.actions).append(f"{full} {self._spelt(noun)}")
            elif (
                carried
                and is_place
                and link not in ("at", "with")
                and text.lower[noun].removesuffix("s") in closed.CARRIERS
            ):
                self._relate(carried, words, targets, noun)
            else:
                self._relate(subjects, full, targets, noun)
            is_told |= bool(targets) or things.is_phrase(noun)
        return is_told

    def _spelt(self, noun: int) -> str:
        text = self._text
        start = text.start(noun) - bool(text.article(noun))
        is_first = text.phrase(noun, noun + 1) in closed.REFLEXIVES
        end = max([noun + is_first, *text.colours(noun)])
        return text.phrase(start - (text.phrase(start - 1, noun) in closed.REFLEXIVES), end).replace(
            " ,", ","
        )

    def _time(self, link: int, noun: int) -> None:
        text = self._text
        spelt = [
            word.text if text.has_names else word.text.lower() for word in text.words[link + 1 : noun + 1]
        ]
        label = " ".join(spelt[bool(text.article(noun)) :]).replace(" 's", "'s")
        whole = " ".join([text.lower[link], *spelt]).replace(" 's", "'s")
        is_usual = any(f"{lead} {words}" == whole for lead, words in placings(label))
        self.setting.append(label if is_usual else whole)

    def writing(self, quotes: Sequence[Quote]) -> Iterator[tuple[str, Named | None]]:
        nouns = [at for at, word in enumerate(self._text.words) if word.role in NOUNS]
        for quote in quotes:
            if quote.is_said:
                near = [at for at in nouns if at < quote.after][-1:]
            else:
                near = [
                    at for at in nouns if self._text.start(at) <= quote.after <= at and at - quote.after < 3
                ][:1]
            thing = next((thing for at in near for thing in self._things.of(at)), None)
            if not quote.is_name:
                yield quote.text, thing
            elif thing and not thing.is_plural:
                thing.name = quote.text


def _is_english(words: Sequence[Word]) -> bool:
    """The tagger would find nouns in any language. Names count for neither side."""
    plain = [word.text for word in words if word.text.isalpha() and not word.text.istitle()]
    known = sum(
        bool(parts_of_speech(word) or is_known_verb(word) or known_singular(word) or lexicon().noun(word))
        or is_preposition(word)
        or bool(lexicon().entry("function", word))
        for word in map(str.lower, plain)
    )
    return len(plain) < 3 or known >= 0.4 * len(plain)


def graph_of(words: Sequence[Word], quotes: Sequence[Quote] = ()) -> SceneGraph:
    reading = Reading(words if _is_english(words) else [])
    ids = {thing: number for number, thing in enumerate(reading.things)}
    writing = [
        {"text": text, "object": ids.get(thing) if thing else None} for text, thing in reading.writing(quotes)
    ]
    objects = [
        {
            "label": thing.label[:_LONGEST],
            "name": thing.name and thing.name[:_LONGEST],
            "count": thing.count,
            "attributes": [
                *(look[:_LONGEST] for look in dict.fromkeys(thing.looks)),
                *({"label": one[:_LONGEST], "role": "agent"} for one in dict.fromkeys(thing.actions)),
            ],
        }
        for thing in reading.things
    ]
    edges = sorted(reading.edges, key=reading.edges.__getitem__)
    return SceneGraph.from_record(
        {
            "objects": objects,
            "relations": [[ids[subject], words[:_LONGEST], ids[target]] for subject, words, target in edges],
            "setting": [label[:_LONGEST] for label in dict.fromkeys(reading.setting)],
            "writing": writing or None,
        }
    )
