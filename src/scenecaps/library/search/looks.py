"""How well a text fits each photo's image vector, beside all the lexicon's words."""

from collections.abc import Sequence

import numpy as np

from scenecaps.language.lexicon import lexicon
from scenecaps.pretrained.prompts import prompt_of
from scenecaps.pretrained.text_tower import SHARPNESS, stored_table, text_vector

Vectors = np.ndarray  # [records, CHANNELS] of signed bytes
NOTHING = 12.0  # one more rival, or nonsense would beat the words on a photo that none of them fits


def lengths(levels: Vectors) -> np.ndarray:
    """NaN for a record that has no vector."""
    values = levels.astype(np.float32)
    found = np.sqrt(np.einsum("rc,rc->r", values, values))
    return np.where(found > 0, found, np.nan)


def rivals(levels: Vectors) -> np.ndarray:
    """The log of the lexicon's summed odds. A hot dog is near "dog", but far nearer its own name."""
    logits = (
        SHARPNESS * (levels.astype(np.float32) @ stored_table("pictures")[1].T) / lengths(levels)[:, None]
    )
    best = logits.max(axis=1)
    summed = best + np.log(np.exp(logits - best[:, None]).sum(axis=1))
    return np.logaddexp(np.nan_to_num(summed), NOTHING)


def query_vector(text: str) -> np.ndarray:
    rows, vectors = stored_table("pictures")
    entry = lexicon().entry("noun", text)
    if entry and entry.word in rows:
        return vectors[rows[entry.word]]
    return text_vector(prompt_of(text) if entry else f"a photo of {text}.")


def products(segments: Sequence[tuple[Vectors, int]], vector: np.ndarray) -> np.ndarray:
    """A segment's vectors come with its number of records. BLAS would need them as floats."""
    parts = [
        np.einsum("rc,c->r", levels, vector) if len(levels) else np.zeros(count, np.float32)
        for levels, count in segments
    ]
    return np.concatenate([np.zeros(0, np.float32), *parts])
