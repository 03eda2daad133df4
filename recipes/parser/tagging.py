"""The roles and heads of a sentence's words, from spaCy's dependency tree of it."""

from spacy.tokens import Doc, Token

from scenecaps.language import word_classes as closed
from scenecaps.language.lexicon import lexicon
from scenecaps.language.parsing.sentence import Role, Word, spans_of
from scenecaps.language.parsing.things import number_of

SUBJECTS, OBJECTS = ("nsubj", "nsubjpass"), ("dobj", "pobj", "dative", "attr", "oprd")
MODIFIERS = ("amod", "compound", "nmod", "nummod")
Tagged = tuple[Role, Token | None]


def under(token: Token, *relations: str) -> list[Token]:
    return [child for child in token.children if child.dep_ in relations]


def first_of(token: Token) -> Token:
    """Of a list, which has the relation for all."""
    return first_of(token.head) if token.dep_ == "conj" and is_verb(token) == is_verb(token.head) else token


def is_verb(token: Token) -> bool:
    return token.pos_ in ("VERB", "AUX") and token.dep_ not in (*MODIFIERS, *SUBJECTS, "dobj", "pobj")


def is_copula(token: Token) -> bool:
    return token.lower_ in ("is", "are", "was", "were", "be", "been", "'s", "am") and token.dep_ not in (
        "aux",
        "auxpass",
    )


def is_noun(token: Token) -> bool:
    relation = first_of(token).dep_
    if (
        relation in (*MODIFIERS, "det", "expl", "acomp")
        or is_verb(token)
        or token.tag_ in ("WDT", "WP", "EX")
    ):
        return False
    return token.pos_ in ("NOUN", "PROPN", "PRON") or relation in (*SUBJECTS, "dobj", "pobj")


def is_link(token: Token) -> bool:
    return first_of(token).dep_ in ("prep", "agent", "dative", "pcomp") and token.pos_ in (
        "ADP",
        "ADV",
        "SCONJ",
        "PART",
        "ADJ",
    )


def subject_of(token: Token) -> Token | None:
    """The noun of which a verb, or a phrase under one, is said."""
    if is_noun(token):
        return token
    own = [one for one in under(token, *SUBJECTS) if is_noun(one)] or under(token, "attr") * bool(
        under(token, "expl")
    )
    if own or token.head == token:
        return own[0] if own else None
    head = token.head
    # In "a man in a hat riding a horse" the tree often gives the verb to the hat.
    if token.tag_ == "VBG" and head.dep_ == "pobj" and head.head.lower_ in ("in", "on", "with"):
        owner, entry = head.head.head, lexicon().noun(head.lower_)
        if lexicon().is_person(owner.lower_) and entry and lexicon().root(entry.word) == "clothing":
            return owner
    return subject_of(head)


def is_infinitive(token: Token) -> bool:
    return (
        is_verb(token)
        and any(one.lower_ == "to" for one in under(token, "aux"))
        and not under(token, *SUBJECTS)
    )


def with_of(token: Token) -> Token | None:
    """For "in" of "with a stick in its mouth", which the tree has as a clause: that "with"."""
    marks = [one for one in (*under(token, "mark"), token.head) if one.lower_ == "with" and one.i < token.i]
    return marks[0] if marks and under(token, *SUBJECTS) else None


def opener(token: Token) -> Token:
    """The first word of the predicate to which this word belongs."""
    if with_of(token):
        return token
    if is_infinitive(token):
        token = next(one for one in under(token, "aux") if one.lower_ == "to")
        head = token.head.head
        return opener(head) if head.i == token.i - 1 and not is_noun(head) and not is_copula(head) else token
    head = token.head
    is_next = head.i == token.i - 1 and not is_noun(head) and not is_copula(head)
    if is_next and (
        token.dep_ in ("prt", "pcomp") or (token.dep_ in ("xcomp", "acomp", "oprd") and is_verb(head))
    ):
        return opener(head)
    if is_next and is_link(token) and (not is_verb(head) or (opener(head) != head and head.pos_ == "VERB")):
        return opener(head)
    if token.dep_ == "prt" and is_verb(head) and head.i < token.i:
        return opener(head)
    return token


def anchor(token: Token) -> Token | None:
    """The verb or noun on which a link follows."""
    if with_of(token):
        return under(token, *SUBJECTS)[0]
    head = token.head.head if token.dep_ == "mark" else first_of(token).head
    if head == first_of(token):
        return None
    if is_noun(head):
        return head
    start = opener(head)
    if is_copula(head):
        return subject_of(head)
    return (
        start
        if is_verb(start) and start.lower_ != "to"
        else anchor(start.head if start.tag_ == "TO" else start)
    )


def noun_tag(token: Token) -> Tagged:
    head, relation = token.head, token.dep_
    if relation == "conj" and is_noun(head):
        return "listed", head
    if relation == "poss":
        return "owner", head
    if relation == "appos" or (relation == "attr" and under(head, *SUBJECTS)):
        return "same", subject_of(head)
    if relation in OBJECTS and not is_copula(head) and not is_noun(head):
        return "noun", opener(head)
    if relation in SUBJECTS and with_of(head):
        return "noun", with_of(head)
    if relation in SUBJECTS and head.dep_ == "ccomp" and not under(head, "mark") and head.head.i < token.i:
        return "noun", None if is_copula(head.head) or is_noun(head.head) else opener(head.head)
    return "noun", None


def modifier_tag(token: Token) -> Tagged:
    first = first_of(token)
    head = first.head
    if first.dep_ == "nummod" and number_of(token.lower_) is not None:
        return "number", head
    if not is_noun(head) and first_of(head).dep_ in ("amod", "acomp"):
        return (
            ("shade", head)
            if token.i == head.i - 1
            else modifier_tag(head)
            if first_of(head).dep_ == "amod"
            else ("other", None)
        )
    look, pair = lexicon().entry("look", token.lower_), f"{token.lower_} {head.lower_}"
    if token.lower_ in ("light", "dark", "bright", "pale") and token.i + 1 < head.i:
        following = token.nbor()
        if lexicon().has_flag("look", following.lower_, "colour"):
            return "shade", following
    is_part = first.dep_ == "compound" and not (look and not lexicon().entry("noun", pair))
    return "part" if is_part and token == first else "look", head


def tag(token: Token) -> Tagged:
    relation = first_of(token).dep_
    if token.dep_ in ("aux", "auxpass") and not (token.tag_ == "TO" and is_infinitive(token.head)):
        return "other", None
    if token.tag_ == "TO" and token.dep_ == "aux":
        start = opener(token.head)
        return ("link", anchor(token.head)) if start == token else ("more", start)
    if token.dep_ == "npadvmod" and token.head.dep_ == "amod" and token.i == token.head.i - 1:
        return "shade", token.head
    if token.lower_ == "with" and any(with_of(one) == token for one in (token.head, *token.children)):
        return "link", None if token.dep_ == "mark" and token.head.head == token.head else anchor(token)
    if is_verb(token) and under(token, *SUBJECTS) and any(one.tag_ == "TO" for one in under(token, "aux")):
        return "other", None  # a stick "for the dog to fetch" is not yet fetched
    if is_noun(token):
        return noun_tag(token)
    if relation in MODIFIERS and not (token.i > token.head.i and under(token, "prep")):
        return modifier_tag(token)
    if (
        is_copula(token)
        or token.is_punct
        or relation in ("det", "cc", "mark", "case", "neg", "expl", "predet")
    ):
        return ("more", opener(token)) if is_infinitive(token) else ("other", None)
    if (start := opener(token)) != token:
        return "more", start
    if is_verb(token):
        return "verb", subject_of(token)
    leads_on = any(opener(child) == token for child in token.children if child.i > token.i)
    if (is_link(token) and (leads_on or under(token, "pobj"))) or leads_on or under(token, "pobj"):
        return "link", anchor(token)
    if token.pos_ == "ADJ":
        is_of_the_object = (
            token.i and is_noun(token.nbor(-1)) and not is_copula(token.head)
        )  # "its mouth open"
        return "look", token.nbor(-1) if is_of_the_object else subject_of(token)
    if first_of(token.head).dep_ in ("amod", "acomp") and token.i == token.head.i - 1:
        return "shade", token.head
    if token.pos_ in ("ADV", "ADP") or token.lower_ in closed.WHEREABOUTS:
        return "adverb", anchor(token)
    return "other", None


def tagged(tree: Doc) -> list[Word]:
    """In the product's own words, of which "t-shirt" is one."""
    spans = spans_of(tree.text)
    pieces = [tree.char_span(*span, alignment_mode="expand") for span in spans]
    places = {token.i: at for at, piece in reversed(list(enumerate(pieces))) for token in piece}
    words = []
    for at, (piece, (start, end)) in enumerate(zip(pieces, spans, strict=True)):
        role, head = tag(piece.root) if places[piece.root.i] == at else ("other", None)
        place = None if head is None else places.get(head.i)
        words.append(Word(tree.text[start:end], role, None if place == at else place))
    return words
