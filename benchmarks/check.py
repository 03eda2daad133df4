"""python -m benchmarks.check --data DATA: does `check` tell true captions from falsified ones?

A caption's word for one of COCO's classes gives way to a class of the same sort that the photo has no box of,
and that none of its captions names.
"""

import random
import re

import typer
from rich.progress import track

import scenecaps
from benchmarks.faithfulness import Shares
from benchmarks.scoring import Data, Ids, Limit, Model, photo_of, print_scores, true_captions
from scenecaps.core.graph import SceneGraph
from scenecaps.language.inflection import indefinite_article
from scenecaps.language.lexicon import lexicon


def with_one_swapped(truth: SceneGraph, rng: random.Random) -> tuple[str, str] | None:
    """A true caption and its false twin, if any caption names a thing that has a box."""
    words, every = lexicon(), " ".join(truth.references).lower()
    present = {item.label for item in truth.objects}
    absent = [one.word for one in words.flagged("class") if one.word not in present and one.word not in every]
    absent = [word for word in absent if word != "person"]
    for text in rng.sample(truth.references, len(truth.references)):
        for word in rng.sample(sorted(present - {"person"}), len(present - {"person"})):
            names = sorted({*words.noun(word).names, word.split()[-1]}, key=len, reverse=True)
            forms = "|".join(re.escape(form) for name in names for form in (words.plural(name), name))
            if found := re.search(rf"\b({forms})\b", text, re.IGNORECASE):
                other = rng.choice([one for one in absent if words.root(one) == words.root(word)] or absent)
                other = words.plural(other) if words.is_plural(found[1]) else other
                before = re.sub(r"(?i)\ban? $", f"{indefinite_article(other)} ", text[: found.start()])
                return text.strip(), f"{before}{other}{text[found.end() :]}".strip()
    return None


def main(
    data: Data, photos: Ids = "photos/val.txt", limit: Limit = None, model: Model = None, show: bool = False
) -> None:
    describer, outcomes = scenecaps.load(model), []
    for key, truth in track(true_captions(data, photos, limit).items(), "Checking"):
        if pair := with_one_swapped(truth, random.Random(key)):
            true, swapped = (describer.check(photo_of(data, key), text).review for text in pair)
            outcomes.append({"swapped ones flagged": [bool(swapped)], "true ones flagged": [bool(true)]})
            if show:
                print(pair[0], true, pair[1], swapped, sep="\t")
    print_scores(photos, Shares(outcomes))


if __name__ == "__main__":
    typer.run(main)
