"""The things that a tagged text names: their labels, names, counts and looks, and which words mean them."""

from dataclasses import dataclass, field

from scenecaps.language import word_classes as closed
from scenecaps.language.inflection import parts_of_speech
from scenecaps.language.lexicon import lexicon
from scenecaps.language.parsing.sentence import NOUNS
from scenecaps.language.parsing.text import ARTICLES, OURS, Text, is_word
from scenecaps.language.phrases import NUMBERS, number_word

_OCCASIONS = ("eve", "birthday", "anniversary", "holiday", "vacation", "honeymoon")


@dataclass(eq=False)
class Named:
    at: int
    label: str
    name: str | None = None
    count: int | str | None = None
    looks: list[str] = field(default_factory=list)
    actions: list[str] = field(default_factory=list)

    @property
    def is_plural(self) -> bool:
        return bool(self.count) or lexicon().is_plural(self.label)

    @property
    def is_alive(self) -> bool:
        return bool(self.name) or is_alive(self.label)


def is_alive(label: str) -> bool:
    entry = lexicon().head(label)
    return bool(entry and entry.kind in ("person", "animal"))


def number_of(word: str) -> int | None:
    word = word.replace(",", "")
    return (
        NUMBERS.index(word)
        if word in NUMBERS
        else int(word)
        if word.isascii() and word.isdecimal() and len(word) < 10
        else None
    )


class Things:
    """`meant` gives the things for which a noun or pronoun stands: for "a group of dogs", the dog."""

    def __init__(self, text: Text) -> None:
        self._text = text
        self.all: list[Named] = []
        self.meant: dict[int, list[Named]] = {}
        self.members: list[tuple[Named, Named]] = []  # one of several, and those
        self.setting: list[str] = []
        self.spent: set[int] = set()  # the links that have become part of a phrase
        for at, word in enumerate(text.words):
            if word.role in NOUNS:
                self.of(at)

    def of(self, at: int) -> list[Named]:
        if at not in self.meant:
            self.meant[at] = []  # a circle of heads ends here
            self.meant[at] = self._read(at)
        return self.meant[at]

    def _read(self, at: int) -> list[Named]:
        text, word = self._text, self._text.lower[at]
        head = text.words[at].head
        is_absent = text.is_negated(text.start(at)) or (head is not None and text.lower[head] == "without")
        if (
            is_absent
            or self._is_denied(at)
            or not is_word(word)
            or word in (*closed.SPEAKERS, *closed.NEGATIONS, *OURS, *ARTICLES[:3])
        ):
            return []
        if person := closed.PRONOUNS.get(word) or closed.OWNERS.get(word):
            return self._referred_to(person, at)
        if self.is_phrase(at):
            return []
        if (inner := self._through(at)) is not None:
            return inner
        if word in ("one", "other", "another", "others", "both", "some", "each", "all") or number_of(word):
            return self._one_of(at)
        return self._noun(at)

    def _is_denied(self, at: int) -> bool:
        """As the helmet of someone who is "not wearing a helmet"."""
        word = self._text.words[at]
        governor = word.head if word.role == "noun" else None
        return (
            governor is not None
            and self._text.words[governor].role == "verb"
            and self._text.is_negated(governor)
        )

    def is_phrase(self, at: int) -> bool:
        """Whether it is no thing, but tells a time, a manner or a place in the picture."""
        text, word, head = self._text, self._text.lower[at], self._text.words[at].head
        if {word, text.phrase(max(at - 1, 0), at), text.phrase(at, at + 1)} & closed.REFLEXIVES:
            return True
        if head is not None and text.words[at].role == "listed" and at in text.colours(head):
            return self.is_phrase(head)
        if head is None or text.words[at].role != "noun" or text.of(at):
            return False
        if text.colours(at) and text.lower[head] in ("in", "wearing", "wears", "wear"):
            return True
        is_bare = not text.article(at) and not text.under(at, "owner", "number")
        if text.words[head].role == "verb":
            is_game = text.lower[head].startswith(("play", "practic")) and not lexicon().is_plural(word)
            return is_bare and is_game and not text.under(at, "listed")
        is_idiom = is_bare and text.phrase(head, at) in closed.IDIOMS
        return (
            is_idiom
            or self.is_time(at)
            or (
                word in closed.PLACELESS
                and (is_bare or text.article(at) == "the")
                and not text.parts(at)[:-1]
            )
        )

    def is_time(self, at: int) -> bool:
        text, word, head = self._text, self._text.lower[at], self._text.words[at].head
        link = "" if head is None else text.lower[head]
        is_town = link == "in" and self._is_name(at) and not self._text.under(at, "listed")
        is_date = word in (*closed.TIMES, *closed.WEEKDAYS, *closed.MONTHS, *closed.HOLIDAYS, *_OCCASIONS)
        return link in ("in", "on", "at", "during") and (
            is_date or is_town or 1800 < (number_of(word) or 0) < 2200
        )

    def _through(self, at: int) -> list[Named] | None:
        """The things behind "a group of", "a slice of", "the top of" or "a picture of"."""
        text, word = self._text, self._text.lower[at]
        single = lexicon().singular(word) or word
        is_frame = word in closed.FRAMES
        if (of := text.of(at)) is None:
            is_subject = any(text.lower[verb] in closed.SHOWING for verb in text.under(at, "verb"))
            is_the_picture = text.article(at) in ("the", "this") and single in (
                "image",
                "picture",
                "photo",
                "scene",
            )
            if is_frame and text.lower[at + 1 : at + 2] == ["of"] and not self.all:
                self.setting.append(text.phrase(text.start(at), at))
                return []
            return [] if is_frame and (is_subject or is_the_picture) else None
        head, looks = text.words[at].head, list(text.looks(at))
        is_side = word in closed.SIDES and head is not None and text.words[head].role == "link"
        is_frame &= head is None and not self.all
        if not (is_side or is_frame or single in closed.GROUPS | closed.PORTIONS or word in closed.AMOUNTS):
            return None
        self.spent.add(of)
        inner = [thing for noun in text.objects(of) for thing in self.of(noun)]
        if is_frame:
            self.setting.append(text.phrase(text.start(at), at).replace(" ,", ","))
        elif inner and not is_side and word not in closed.AMOUNTS:
            self._measure(inner[0], at, " ".join([*looks, *text.label(at).split()[:-1]]), single)
        return inner

    def _measure(self, thing: Named, at: int, looks: str, unit: str) -> None:
        is_several, number = unit != self._text.lower[at], self._number(at)
        if unit in closed.PORTIONS or number:
            thing.label = lexicon().plural(thing.label) if thing.count else thing.label
            thing.count = number or ("many" if is_several else None)
        elif is_several:
            unit = self._text.lower[at]
        elif not thing.count and thing.label == lexicon().plural(thing.label) and is_alive(thing.label):
            thing.count = None if lexicon().is_plural(thing.label) else "many"
        amounts = [word for word in (self._text.article(at), *looks.split()) if word in closed.AMOUNTS]
        looks = " ".join(word for word in looks.split() if word not in amounts)
        thing.looks[:0] = [*amounts, f"{looks} {unit} of".strip()]

    def _number(self, at: int) -> int | None:
        numbers = (number_of(self._text.lower[one]) for one in self._text.under(at, "number") if one < at)
        return next((number for number in numbers if number and number > 1), None)

    def _noun(self, at: int) -> list[Named]:
        text = self._text
        label, article, looks = text.label(at), text.article(at), list(text.looks(at))
        thing = Named(at, label, looks=[article] * (article in closed.AMOUNTS) + looks)
        spelt = " ".join(text.words[one].text for one in text.parts(at))
        if self._is_name(at):
            thing.label, thing.name = closed.SOMEONE, spelt
        elif (
            text.has_names
            and text.parts(at)[0]
            and spelt != label
            and not (spelt.istitle() and lexicon().noun(label))
        ):
            thing.label = spelt
        if not thing.name:
            single, number = lexicon().singular(thing.label), self._number(at)
            is_many = single or (
                lexicon().plural(label) == label and closed.AMOUNTS.intersection(thing.looks)
            )
            if number and not single and " " in label and lexicon().plural(label) != label:
                thing.label, number = f"{number_word(number)}-{thing.label}", None  # "a two story house"
            thing.label, thing.count = single or thing.label, number or ("many" if is_many else None)
            owners = [text.lower[one] for one in text.under(at, "owner") if text.lower[one] in OURS]
            thing.label = " ".join([*(owners or [article] * (article in OURS)), thing.label])
        known = self._known(thing, at)
        if not known:
            self.all.append(thing)
        return [known or thing]

    def _known(self, thing: Named, at: int) -> Named | None:
        """The same thing, if it was named before, with what this phrase adds."""
        text, word = self._text, self._text.words[at]
        if text.is_equated(at):
            for other in self.of(word.head or 0)[:1]:
                if not (other.is_plural and thing.name):
                    other.label = thing.label if other.name and not thing.name else other.label
                    other.name, other.looks = thing.name or other.name, [*other.looks, *thing.looks]
                    return other
        start = text.start(at)
        is_another = {"other", "second"} & set(text.lower[start:at]) or text.under(at, "link")
        if thing.name or (text.article(at) == "the" and not is_another):
            for other in reversed(self.all):
                is_same = other.name == thing.name if thing.name else other.label == thing.label
                if is_same and other.is_plural == thing.is_plural and set(thing.looks) <= set(other.looks):
                    return other
        return None

    def _is_name(self, at: int) -> bool:
        text, parts, label = self._text, self._text.parts(at), self._text.label(at)
        spelt = [text.words[one].text for one in parts]
        if (
            not (text.has_names and all(one.istitle() and one[1:] for one in spelt))
            or text.article(at)
            or text.under(at, "number")
        ):
            return False
        if parts[0] and text.lower[parts[0] - 1] not in ".!?":
            entry = lexicon().noun(label)
            return not text.under(at, "owner", "look") and not (
                entry and "class" in entry.flags and entry.kind == "thing"
            )
        if (
            lexicon().is_plural(label)
            and lexicon().singular(label)
            and parts_of_speech(lexicon().singular(label) or "")
        ):
            return False
        entry, verbs = lexicon().noun(label), text.under(at, "verb", "listed", "same")
        if entry or parts_of_speech(label):  # the capital may be the sentence's
            return label in closed.FIRST_NAMES and bool(verbs or text.under(at, "link"))
        return not lexicon().noun(text.lower[at]) or (len(parts) == 2 and text.words[at].text.istitle())

    def _one_of(self, at: int) -> list[Named]:
        """ "One of them", "the other" and "another"."""
        text, word = self._text, self._text.lower[at]
        of = text.of(at)
        groups = [thing for noun in text.objects(of) for thing in self.of(noun)] if of else []
        self.spent.update([of] if of else [])
        earlier = [thing for thing in self.all if thing.at < at]
        groups = groups or [thing for thing in earlier if thing.count and thing.is_alive][:1]
        if word in ("both", "each", "some", "all"):
            return groups
        ones = [thing for thing in earlier if text.lower[text.start(thing.at)] == "one" and not of]
        like = next(
            iter(ones[-1:] or groups or [thing for thing in earlier if thing.is_alive] or earlier[-1:]), None
        )
        if not like or like.name:
            return []
        number = number_of(word) or 1
        thing = Named(at, like.label, count=number if number > 1 else "many" if word == "others" else None)
        thing.looks = list(text.looks(at))
        self.all.append(thing)
        if like.count and (of or word == "one" or text.article(at) == "the"):
            self.members.append((thing, like))
        return [thing]

    def _noun_above(self, at: int) -> int | None:
        words = self._text.words
        head = words[self._text.first_of_list(at)].head
        for _ in range(3):
            head = head if head is None or words[head].role in NOUNS else words[head].head
        return head

    def _referred_to(self, person: str, at: int) -> list[Named]:
        text = self._text
        earlier = [thing for thing in self.all if thing.at < at]
        is_owner, head = text.words[at].role == "owner", text.words[at].head
        if not is_owner and head is not None:  # in "a plate with food on it", it is not the food
            subject = self._noun_above(at)
            holder = self.meant.get(self._noun_above(subject), []) if subject is not None else []  # type: ignore[arg-type]
            if any(
                person == "they" if one.is_plural else person == "it" and _fits(person, one) for one in holder
            ):
                return holder[:1]
            earlier = [thing for thing in earlier if thing not in self.meant.get(subject or 0, ())]
        if person == "they":
            plural = [thing for thing in earlier if thing.is_plural]
            together = (
                [thing for noun in text.listed(earlier[0].at) for thing in self.meant.get(noun, ())]
                if earlier
                else []
            )
            alive = [thing for thing in plural if thing.is_alive][:1]
            found = (
                (together if together[1:] else alive)
                or [one for one in earlier if one.is_alive][:1]
                or plural[:1]
            )
        else:
            found = [thing for thing in earlier if not thing.is_plural and _fits(person, thing)]
            if person == "it" and not is_owner:
                found = [one for one in found if one.label not in closed.BODY] or found
                found = found[:1] if found[:1] == self.all[:1] else found[-1:]
            else:
                found = ([one for one in found if one.is_alive] or found)[:1]
        if not found and not is_owner and person != "it" and head is None:
            self.all.append(thing := Named(at, "person", count="many" if person == "they" else None))
            return [thing]
        return found


def _fits(person: str, thing: Named) -> bool:
    word = thing.label.rpartition(" ")[2]
    if person == "it":
        return not lexicon().is_person(word)
    return thing.is_alive and word not in (closed.FEMALE if person == "he" else closed.MALE)
