"""python -m recipes.word_vectors: store the vectors of the words that can be seen, and of people's traits."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from safetensors.numpy import save_file

from scenecaps.language.lexicon import lexicon
from scenecaps.perception.witnesses import traits
from scenecaps.pretrained import hub
from scenecaps.pretrained.labels import encode_labels
from scenecaps.pretrained.prompts import prompt_of
from scenecaps.pretrained.text_tower import STORED, text_vector


def text_vectors(texts: list[str]) -> np.ndarray:
    return np.stack([text_vector(text, exact=True) for text in texts])


def main(
    limit: Annotated[int | None, typer.Option(min=1, help="Take only the first words.")] = None,
    out: Annotated[Path, typer.Option(help="The file to write.")] = STORED,
) -> None:
    """The traits' file goes beside it."""
    vectors = {
        trait.word: np.stack([text_vectors(texts).mean(axis=0) for texts in trait.prompts()]).astype(
            np.float16
        )
        for trait in traits.TRAITS[:limit]
    }
    save_file(vectors, out.with_name(traits.STORED.name))
    words = [entry.word for entry in lexicon().flagged("seen")][:limit]
    pictures, labels = text_vectors(list(map(prompt_of, words))), encode_labels(hub.LABEL_ENCODER, words)
    save_file(
        {"pictures": pictures.astype(np.float16), "labels": labels.astype(np.float16)},
        out,
        {"words": "\n".join(words)},
    )
    print(f"Wrote the vectors of {len(words):,} words")


if __name__ == "__main__":
    typer.run(main)
