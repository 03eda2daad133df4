"""python -m recipes.word_vectors: store the vectors of the words that can be seen, and of people's traits."""

from pathlib import Path
from typing import Annotated

import torch
import typer
from safetensors.torch import save_file

from scenecaps.language.lexicon import lexicon
from scenecaps.perception import hub, people
from scenecaps.perception.labels import encode_labels
from scenecaps.perception.prompts import prompt_of
from scenecaps.perception.siglip import text_vectors
from scenecaps.perception.text_tower import STORED


def main(
    limit: Annotated[int | None, typer.Option(min=1, help="Take only the first words.")] = None,
    out: Annotated[Path, typer.Option(help="The file to write.")] = STORED,
) -> None:
    """The traits' file goes beside it."""
    traits = {
        trait.word: torch.stack([text_vectors(texts).mean(dim=0) for texts in trait.prompts()]).half()
        for trait in people.TRAITS[:limit]
    }
    save_file(traits, out.with_name(people.STORED.name))
    words = [entry.word for entry in lexicon().flagged("seen")][:limit]
    pictures, labels = text_vectors(list(map(prompt_of, words))), encode_labels(hub.LABEL_ENCODER, words)
    save_file({"pictures": pictures.half(), "labels": labels.half()}, out, {"words": "\n".join(words)})
    print(f"Wrote the vectors of {len(words):,} words")


if __name__ == "__main__":
    typer.run(main)
