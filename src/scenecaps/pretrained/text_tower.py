"""Texts as vectors: SigLIP's, which can be compared with a picture's, and the label encoder's."""

from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from safetensors import safe_open

from scenecaps.core.arrays import unit
from scenecaps.pretrained import hub
from scenecaps.pretrained.sessions import EXACT, REDUCED_RANGE, filled_graph, open_session

STORED = Path(__file__).parents[1] / "weights" / "words.safetensors"  # by recipes/word_vectors.py
SHARPNESS = 117.0  # SigLIP's own scale of its cosines
TOKENS, PADDING = 64, 1  # SigLIP reads its last place, so every text is padded alike
TextModel = Callable[[str], np.ndarray]
"""From a text to its states, [tokens, channels]."""


@cache
def stored_table(name: str) -> tuple[dict[str, int], np.ndarray]:
    """Each word's row, and the rows: "pictures" are SigLIP's vectors, and "labels" the label encoder's."""
    with safe_open(STORED, "np") as file:
        words = file.metadata()["words"].split("\n")
        return {word: row for row, word in enumerate(words)}, file.get_tensor(name).astype(np.float32)


@cache
def stored_vectors(name: str) -> dict[str, np.ndarray]:
    return dict(zip(*stored_table(name), strict=True))


def _text_model(name: str, graph: str, levels: int, embeddings: str, *, padded: bool) -> TextModel:
    from tokenizers import Tokenizer

    session, folder = open_session(filled_graph(name, graph, levels)), hub.cached_folder(name)
    tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
    tokenizer.enable_truncation(TOKENS)
    tokenizer.enable_padding(pad_id=PADDING, length=TOKENS) if padded else tokenizer.no_padding()
    table = safe_open(f"{folder}/model.safetensors", "np").get_slice(
        embeddings
    )  # a text needs few of its rows

    def run(text: str) -> np.ndarray:
        tokens = tokenizer.encode(text.lower().encode(errors="replace").decode()).ids
        return session({"embeddings": np.concatenate([table[one : one + 1] for one in tokens])[None]})[0][0]

    return run


@cache
def _tower(levels: int) -> TextModel:
    embeddings = "text_model.embeddings.token_embedding.weight"
    return _text_model(hub.IMAGE_ENCODER, "siglip.text_tower", levels, embeddings, padded=True)


def default_label_encoder() -> TextModel:
    return _text_model(
        hub.LABEL_ENCODER, "minilm.encoder", EXACT, "embeddings.word_embeddings.weight", padded=False
    )


@lru_cache(maxsize=1024)
def text_vector(text: str, *, exact: bool = False) -> np.ndarray:
    """SigLIP's, as a unit vector."""
    return unit(_tower(EXACT if exact else REDUCED_RANGE)(text)[0])
