"""V-COCO's actions (Gupta and Malik, 2015) in the words of a record."""

import re
from collections import Counter

from scenecaps.core.graph import plain_label

NO_ROLE = "agent"  # the role of an action that never has an object
BOTH_WAYS = ("next to", "near", "with")  # the endings of the predicates that have no direction

# Action and role, in the order of QPIC's verb ids, with the words of an edge. An attribute takes the first.
VCOCO = {
    ("hold", "obj"): "holding",
    ("stand", NO_ROLE): "standing",
    ("sit", "instr"): "sitting on",
    ("ride", "instr"): "riding",
    ("walk", NO_ROLE): "walking",
    ("look", "obj"): "looking at",
    ("hit", "instr"): "hitting with",
    ("hit", "obj"): "hitting",
    ("eat", "obj"): "eating",
    ("eat", "instr"): "eating with",
    ("jump", "instr"): "jumping on",
    ("lay", "instr"): "laying on",
    ("talk_on_phone", "instr"): "talking on",
    ("carry", "obj"): "carrying",
    ("throw", "obj"): "throwing",
    ("catch", "obj"): "catching",
    ("cut", "instr"): "cutting with",
    ("cut", "obj"): "cutting",
    ("run", NO_ROLE): "running",
    ("work_on_computer", "instr"): "working on",
    ("ski", "instr"): "skiing on",
    ("surf", "instr"): "surfing on",
    ("skateboard", "instr"): "skateboarding on",
    ("smile", NO_ROLE): "smiling",
    ("drink", "instr"): "drinking from",
    ("kick", "obj"): "kicking",
    ("point", "instr"): "pointing at",
    ("read", "obj"): "reading",
    ("snowboard", "instr"): "snowboarding on",
}


def verb_of(words: str) -> str:
    return plain_label(words).partition(" ")[0]


def progressive(words: str) -> str:
    """The -ing form: "sit on" gives "sitting on"."""
    verb, space, rest = words.partition(" ")
    if verb == "control" or re.fullmatch(r"([^aeiou]*|squ)[aeiou][^aeiouwxy]", verb):
        verb += verb[-1]
    return re.sub(r"(?<=[^eo])e$", "", re.sub("ie$", "y", verb)) + "ing" + space + rest


def progressive_forms(words: str) -> tuple[str, ...]:
    """As written, and in the -ing form: "sit on" and "sits on" give "sitting on"."""
    verb, space, rest = words.partition(" ")
    stem = re.sub(r"(?<=ch|sh|ss)es$|s$", "", re.sub(r"(?<=..)ies$", "y", verb))
    return words, progressive(words), progressive(stem + space + rest)


_ROLE_COUNTS = Counter(map(verb_of, VCOCO.values()))
_ROLES = {
    **{verb_of(words): role for (_, role), words in VCOCO.items() if _ROLE_COUNTS[verb_of(words)] == 1},
    **{words: role for (_, role), words in VCOCO.items()},
}


def role_of(words: str) -> str | None:
    """The role that V-COCO gives this predicate or attribute, for records that state none."""
    return _ROLES.get(plain_label(words))
