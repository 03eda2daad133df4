"""python -m recipes.parser WORK OUT: train the parser on what `trees` and `factual` left in WORK."""

import json
import logging
import random
from pathlib import Path

import spacy
import typer
from accelerate import Accelerator
from spacy.tokens import DocBin

from recipes.parser.tagging import tagged
from scenecaps.language.parsing.sentence import MAX_WORDS, NOUNS, Word
from scenecaps.language.parsing.text import Text
from scenecaps.language.parsing.things import is_alive
from scenecaps.language.word_classes import FIRST_NAMES
from scenecaps.models import model_folder
from scenecaps.training.checkpoints import Checkpoint
from scenecaps.training.export import export_part
from scenecaps.training.loop import fit
from scenecaps.training.parser.task import ParserTask
from scenecaps.training.recipe import Schedule

SCHEDULE = Schedule(epochs=5, batch_size=64, learning_rate=0.002, weight_decay=0.05)
HELD_OUT, NAMED_SHARE = 400, 0.15
NAMES = sorted(FIRST_NAMES) + (
    """anna emma sarah oliver noah mia luca priya chen fatima kofi yuki sofia liam ahmed ingrid
    diego bella milo luna charlie george alice peter maria""".split()  # noqa: SIM905
)


def with_names(words: list[Word], rng: random.Random) -> list[Word]:
    """People's captions of their own photos have names, and those of data sets none."""
    text, dropped, names = Text(words), set(), {}
    for at, word in enumerate(words):
        if (
            word.role in NOUNS
            and is_alive(text.lower[at])
            and text.article(at) in ("a", "an", "the")
            and rng.random() < 0.8
        ):
            dropped |= set(range(text.start(at) - 1, at))
            names[at] = rng.choice(NAMES)
    places = {old: new for new, old in enumerate(at for at in range(len(words)) if at not in dropped)}
    return [Word(names.get(at, words[at].text), words[at].role, places.get(words[at].head)) for at in places]


def main(work: Path, out: Path) -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    rng, vocabulary = random.Random(0), spacy.blank("en").vocab
    trees = (
        tree
        for file in sorted(work.glob("trees-*"))
        for tree in DocBin().from_disk(file).get_docs(vocabulary)
    )
    captions = [words for words in map(tagged, trees) if 0 < len(words) <= MAX_WORDS]
    rng.shuffle(captions)
    validation, train = captions[:HELD_OUT], captions[HELD_OUT:]
    train += [with_names(words, rng) for words in train if rng.random() < NAMED_SHARE]
    train += [
        [Word(*word) for word in json.loads(line)]
        for line in (work / "factual.jsonl").read_text().splitlines()
    ]
    task = ParserTask(train, validation, SCHEDULE.seed)
    checkpoint = Checkpoint(out / "checkpoints/parser.safetensors", model_folder.digest(repr(train)))
    fit(task, SCHEDULE, checkpoint, Accelerator(log_with="tensorboard", project_dir=out / "curves"))
    model_folder.save_part(out, "parser", task.settings, task.network)
    export_part(out, "parser")
    print(f"{len(train):,} sentences. Agreement with spaCy on held-out captions: {task.validation_figures()}")


if __name__ == "__main__":
    typer.run(main)
