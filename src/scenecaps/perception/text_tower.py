"""SigLIP's vector of a text, which can be compared with a picture's."""

from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from safetensors import safe_open

from scenecaps.perception import hub
from scenecaps.perception.sessions import filled_graph, open_session

STORED = Path(__file__).parents[1] / "weights" / "words.safetensors"  # by recipes/word_vectors.py
SHARPNESS = 117.0  # SigLIP's own scale of its cosines
TOKENS, PADDING = 64, 1  # the tower reads its last place, so every text is padded alike


@cache
def stored_table(name: str) -> tuple[dict[str, int], np.ndarray]:
    """Each word's row, and the rows: "pictures" are the tower's vectors, and "labels" the label encoder's."""
    with safe_open(STORED, "np") as file:
        words = file.metadata()["words"].split("\n")
        return {word: row for row, word in enumerate(words)}, file.get_tensor(name).astype(np.float32)


@cache
def _tower() -> Callable[[str], np.ndarray]:
    from tokenizers import Tokenizer

    session, folder = (
        open_session(filled_graph(hub.IMAGE_ENCODER, "siglip.text_tower")),
        hub.cached_folder(hub.IMAGE_ENCODER),
    )
    tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
    tokenizer.enable_padding(pad_id=PADDING, length=TOKENS)
    tokenizer.enable_truncation(TOKENS)
    # The table is 98 MB, of which a text needs a few rows.
    table = safe_open(f"{folder}/model.safetensors", "np").get_slice(
        "text_model.embeddings.token_embedding.weight"
    )

    def run(text: str) -> np.ndarray:
        rows = [table[token : token + 1] for token in tokenizer.encode(text).ids]
        return session({"embeddings": np.concatenate(rows)[None]})[0].ravel()

    return run


@lru_cache(maxsize=1024)
def text_vector(text: str) -> np.ndarray:
    """A unit vector."""
    vector = _tower()(text.lower().encode(errors="replace").decode())
    return vector / np.linalg.norm(vector)
