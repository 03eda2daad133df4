"""python -m recipes.lexicon WORDNET: narrow the lexicon's broader words to WordNet's nearest."""

import re
from itertools import takewhile
from pathlib import Path
from typing import Annotated

import typer

from recipes.wordnet import WordNet
from scenecaps.language.lexicon import TABLE, Entry, lexicon

# WordNet puts under these what people would not call so: a koala an opossum, a castle a mansion.
NOT_EVERYDAY = """anemone, barge, beet, bison, boa, bottle opener, bread, burrito, cereal, cloak, coat,
    columbine, coneflower,  cookie, cuckoo, currant, dough, fish, flask, folding chair,
    gazelle, herb, house, lemur, llama, mansion, marmoset,  missile, myna, opossum, oriole,
    pinscher, potato, pouch, raincoat, robe, rodent, sea bass, shed, shellfish,  starling,
    stream, tart, thrush, tractor, underwear, viper, wolf, wolf spider"""


def nearest_broader(entry: Entry, wordnet: WordNet) -> str | None:
    """The nearest word above it in WordNet that the lexicon has below the row's own broader word.

    The row's word picks the sense. A class of the detector is left to the table, which knows COCO's use.
    """
    words = lexicon()
    for sense in wordnet.senses[entry.word]:
        above = [wordnet.names[one] for steps, one in wordnet.ever_broader(sense) if steps]
        if any(entry.broader[0] in names for names in above):
            for name, *_ in takewhile(lambda names: entry.broader[0] not in names, above):
                own, *broader = [one.word for one in words.lineage(name)] or [None]
                is_between = (
                    own == name
                    and name not in (entry.word, *re.split(r",\s+", NOT_EVERYDAY))
                    and entry.broader[0] in broader
                )
                if (
                    is_between
                    and entry.word not in broader
                    and words.category(name) == words.category(entry.word)
                ):
                    return name
            return None
    return None


def main(
    wordnet: Annotated[Path, typer.Argument(help="WordNet 3.0's dict folder.")],
    out: Annotated[Path, typer.Option(help="The table to write.")] = TABLE,
) -> None:
    senses, (header, *lines) = WordNet(wordnet), TABLE.read_text(encoding="utf-8").splitlines()
    rows = [line.split("\t") for line in lines]
    for entry, row in zip(lexicon().entries, rows, strict=True):
        is_open = (
            "seen" in entry.flags
            and "counted" not in entry.flags
            and entry.broader
            and entry.kind != "person"
        )
        if is_open and (word := nearest_broader(entry, senses)):
            print(f"{entry.word}: {word}, not {row[2]}")
            row[2] = word
    out.write_text("\n".join([header, *map("\t".join, rows), ""]), encoding="utf-8")
    print(f"Wrote {len(rows):,} words")


if __name__ == "__main__":
    typer.run(main)
