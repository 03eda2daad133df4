"""From a recipe with `start_from` to a folder with taught words, and a report on each."""

import logging
import shutil
from pathlib import Path

from scenecaps.core.errors import ScenecapsError, explain
from scenecaps.models import model_folder
from scenecaps.models.model_folder import has_part
from scenecaps.models.taught.words import TaughtWords
from scenecaps.pretrained.devices import one_blas_thread
from scenecaps.training.data import read_data
from scenecaps.training.recipe import Data, GraphRecipe
from scenecaps.training.teaching.bank import shipped_bank
from scenecaps.training.teaching.lessons import examples_of
from scenecaps.training.teaching.teacher import ENOUGH_PHOTOS, Lesson, teach

logger = logging.getLogger(__name__)

_READ = {"format", "part", "data", "start_from", "retrain", "task", "train", "predicates"}
_CALLED = {"relation": "predicate", "look": "attribute", "name": "label", "setting": "setting"}
_SOUGHT = {
    "relations": "relation",
    "interactions": "action of a person",
    "attributes": "attribute, finer label or word of the setting",
}


@one_blas_thread
def teach_words(recipe: GraphRecipe, data_folder: Path, out: Path) -> None:
    part = recipe.part
    base = None if recipe.start_from == "shipped" else data_folder / str(recipe.start_from)
    if base:
        model_folder.check_folder(base)
    if has_part(out, part) and not (base and _description(base, part) == _description(out, part)):
        raise ScenecapsError(f"{out}: already holds a {part} model; choose another --out")
    if unread := sorted((recipe.model_fields_set | recipe.data.model_fields_set) - _READ):
        hint = "; retrain = true trains the whole network" * (part == "relations")
        logger.warning("start_from teaches words, and does not read %s%s", " or ".join(unread), hint)

    data = Data(train=recipe.data.train, predicates=recipe.data.predicates)
    samples, _ = read_data(data, data_folder, finds_photos=True)
    lessons = teach(examples_of(samples, part), are_actions=part == "interactions")
    if not lessons:
        raise ScenecapsError(f"{_sources(data, data_folder)}: no {_SOUGHT[part]} was given by a person")

    new = [lesson.classifier() for lesson in lessons if lesson.fits]
    replaced = {(one.word.kind, one.word.words) for one in new}
    inherited = TaughtWords.load(base, [part]).classifiers
    taught = TaughtWords(
        [*(one for one in inherited if (one.word.kind, one.word.words) not in replaced), *new]
    )
    if lost := {one.words for one in TaughtWords.load(out, [part]).words} - {
        one.words for one in taught.words
    }:
        raise ScenecapsError(
            f'{out}: holds the taught word "{min(lost)}", which this data lacks; choose another --out, '
            "or name this folder as start_from"
        )
    try:
        out.mkdir(parents=True, exist_ok=True)
        if base and not has_part(out, part):
            _copy_network(base, part, out)
    except OSError as error:
        raise ScenecapsError(f"{out}: cannot be written: {explain(error)}") from error
    taught.save(out, part)
    logger.info("Wrote the taught words to %s", out)
    for lesson in lessons:
        logger.info("%s", report_on(lesson))


def _sources(data: Data, folder: Path) -> str:
    return ", ".join(str(folder / source.path) for source in data.train)


def _description(folder: Path, part: str) -> bytes | None:
    file = folder / f"{part}.json"
    return file.read_bytes() if file.is_file() else None


def _copy_network(base: Path, part: str, out: Path) -> None:
    """The description comes last, so that a copy that was cut short is never taken for whole."""
    for file in (*base.glob(f"{part}.*.onnx"), base / f"{part}.safetensors", base / f"{part}.json"):
        if has_part(base, part):
            shutil.copyfile(file, out / file.name)


def report_on(lesson: Lesson) -> str:
    named = f'the {"action" if lesson.is_action else _CALLED[lesson.kind]} "{lesson.words}"'
    if not lesson.fits:
        return f"describe will not show {named}: too few of its examples have a photo."
    view, fit = next(iter(lesson.fits.items()))
    count, unit = lesson.photos(view), "photos" if view.photo else "records"
    if count < ENOUGH_PHOTOS:
        return (
            f"describe will not show {named}: there were too few examples. "
            f"It is in {count} of your {unit}, and needs {ENOUGH_PHOTOS}; ten are better."
        )
    if not lesson.is_shown:
        return f"describe will not show {named}: its {count} {unit} could not be told from others. Add more."
    how = "" if view.photo else f", from labels{' and boxes' * view.boxes} alone"
    advice = " More examples would help." if 3 * fit.found < 2 * count else ""
    return (
        f"describe will now show {named}{how}. In a trial it was found in {fit.found} of your {count} "
        f"{unit}, each held out in turn, "
        f"and in {fit.wrong} of {len(shipped_bank().photos):,} other photos.{advice}"
    )
