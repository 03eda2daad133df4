"""The page's routes that correct many photos at once: by a rule, or in a selection."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Response

from scenecaps.edits.rules import Rule
from scenecaps.library.correcting import Corrections, correct
from scenecaps.library.library import Library
from scenecaps.library.rule_file import read_rules, rule_of, rules_beside
from scenecaps.library.selecting import edit_all
from scenecaps.pipeline import Describer
from scenecaps.web.page_records import as_json
from scenecaps.web.reach import others_changed, words_in

MAX_SELECTED = 6000
Word = Annotated[str, Body(embed=True)]
NewWord = Annotated[str | None, Body()]  # none for a deletion
Keys = Annotated[list[str], Body(embed=True, max_length=MAX_SELECTED)]


def routes(library: Library, describer: Describer) -> APIRouter:
    router = APIRouter(prefix="/corrections")

    @router.get("/reach")
    def reach(photo: str, old: str, new: str | None = None) -> dict[str, Any]:
        with library.reading() as snapshot:
            others, is_exact = others_changed(snapshot, _rule(old, new), snapshot.find(photo).number)
        return {"others": others, "isExact": is_exact}

    @router.get("/rules")
    def rules() -> Response:
        listed = [rule._asdict() for rule in read_rules(library.path)]
        return as_json({"rules": listed, "file": rules_beside(library.path).name})

    @router.post("/rules")
    def add_rule(old: Word, new: NewWord = None) -> Response:
        return _outcome(correct(library, lambda: describer, add=[_rule(old, new)]))

    @router.post("/rules/drop")
    def drop_rule(old: Word, new: NewWord = None) -> Response:
        return _outcome(correct(library, lambda: describer, drop=[_rule(old, new)]))

    @router.post("/words")
    def words(keys: Keys) -> Response:
        with library.reading() as snapshot:
            return as_json({"words": words_in(snapshot.find(key).graph for key in keys)})

    @router.post("/selection")
    def edit_selection(keys: Keys, old: Word, new: NewWord = None) -> Response:
        return as_json(edit_all(library, describer, keys, _rule(old, new))._asdict())

    return router


def _rule(old: str, new: str | None) -> Rule:
    return rule_of("never", old) if new is None else rule_of("rename", f"{old}={new}")


def _outcome(done: Corrections) -> Response:
    return as_json({"changed": done.changed, "problems": done.errors[:3]})
