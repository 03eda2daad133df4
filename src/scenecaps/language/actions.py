"""V-COCO's actions (Gupta and Malik, 2015) in the words of a record."""

from collections import Counter

from scenecaps.core.graph import plain_label
from scenecaps.language.inflection import verb_of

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


_ROLE_COUNTS = Counter(map(verb_of, VCOCO.values()))
_ROLES = {
    **{verb_of(words): role for (_, role), words in VCOCO.items() if _ROLE_COUNTS[verb_of(words)] == 1},
    **{words: role for (_, role), words in VCOCO.items()},
}


def role_of(words: str) -> str | None:
    """The role that V-COCO gives this predicate or attribute, for records that state none."""
    return _ROLES.get(plain_label(words))
