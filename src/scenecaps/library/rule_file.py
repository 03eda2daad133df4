"""The file of rules beside a library, which a person can read and edit."""

import re
from collections.abc import Iterable
from pathlib import Path

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import plain_label
from scenecaps.edits.rules import Rule
from scenecaps.formats.common.files import open_text
from scenecaps.formats.common.writing import replacing

MAX_RULES, MAX_WORD = 10_000, 200
HEAD = """\
# Corrections that hold for every photo of this library, in this order. One a line:
#     rename fox = dog
#     never tie
# Delete a line to undo it, and then run `scenecaps correct` or `describe` on the library.
"""
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_LINE = re.compile(r"(rename|never)\s+(.*)", re.IGNORECASE)


def rules_beside(library: Path) -> Path:
    return library.with_name(f"{library.name}.rules")


def rule_of(verb: str, text: str) -> Rule:
    """From "rename" and "fox=dog", or from "never" and "tie"."""
    words = [" ".join(one.split()).strip('"“”') for one in text.split("=")]
    if len(words) != (2 if verb == "rename" else 1) or not all(words):
        raise ScenecapsError(
            f"{verb} takes {'OLD=NEW' if verb == 'rename' else 'one WORD'}, not {text[:80]!r}"
        )
    if not all(len(word) <= MAX_WORD and not _CONTROL.search(word) for word in words):
        raise ScenecapsError(f"a rule's word has at most {MAX_WORD} characters, and no control character")
    if "#" in " ".join(words).split():
        raise ScenecapsError("a rule's word cannot have a lone #, which starts a remark in the file")
    return Rule(*words)


def read_rules(library: Path) -> list[Rule]:
    return [rule for _, rule in _lines(rules_beside(library)) if rule]


def change_rules(library: Path, add: Iterable[Rule] = (), drop: Iterable[Rule] = ()) -> None:
    """A new rule for a word takes the place of its old one. All other lines stay as they were typed."""
    file, new = rules_beside(library), {plain_label(rule.old): rule for rule in add}
    lines, dropped = _lines(file), set(drop)
    held = {rule for _, rule in lines}
    dropped |= {rule for rule in held if rule and new.get(plain_label(rule.old), rule) != rule}
    if dropped & held or not held.issuperset(new.values()):
        kept = [text for text, rule in lines if rule not in dropped] if lines else HEAD.splitlines()
        added = [str(rule) for rule in new.values() if rule not in held]
        with replacing(file, like=library) as scratch:
            scratch.write_text("".join(f"{text}\n" for text in (*kept, *added)), encoding="utf-8")


def _lines(file: Path) -> list[tuple[str, Rule | None]]:
    if not file.exists():
        return []
    lines: list[tuple[str, Rule | None]] = []
    with open_text(file) as text:
        for number, line in enumerate(text, 1):
            words = re.sub(r"(^|\s)#(\s.*)?$|^\s*#.*", "", line.rstrip()).strip()
            try:
                if number > MAX_RULES:
                    raise ScenecapsError(f"the limit is {MAX_RULES:,} lines")
                if words and not (found := _LINE.fullmatch(words)):
                    raise ScenecapsError('a rule is "rename OLD = NEW" or "never WORD"')
                lines.append(
                    (line.rstrip("\n"), rule_of(found[1].lower(), found[2]) if words and found else None)
                )
            except ScenecapsError as error:
                raise ScenecapsError(f"{file}, line {number}: {error}") from error
    return lines
