"""What the parser reads of each word: the label encoder's state, and its first and last piece."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from safetensors import safe_open

from scenecaps.pretrained import hub
from scenecaps.pretrained.sessions import EXACT, Session, filled_graph, open_session

CHANNELS = 384
SIZE = 3 * CHANNELS
PIECES_A_WORD, AT_ONCE = 6, 64
_EMBEDDING_SCALE = 15.0  # brings an embedding's channels to about 1
_LOADING = threading.Lock()


@cache
def _encoder() -> tuple[Session, Any, np.ndarray]:
    from tokenizers import Tokenizer

    session = open_session(filled_graph(hub.LABEL_ENCODER, "minilm.encoder", EXACT))
    folder = hub.cached_folder(hub.LABEL_ENCODER)
    with safe_open(f"{folder}/model.safetensors", "np") as file:
        table = file.get_tensor("embeddings.word_embeddings.weight")
    tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
    tokenizer.no_padding()
    return session, tokenizer, table


def features_of(sentences: Sequence[Sequence[str]]) -> list[np.ndarray]:
    """[words, SIZE] for each, in half precision."""
    with _LOADING:
        session, tokenizer, table = _encoder()
    unknown, opening, closing = map(tokenizer.token_to_id, ("[UNK]", "[CLS]", "[SEP]"))

    @cache
    def pieces(word: str) -> list[int]:
        text = word.lower().replace(" ", "-").encode(errors="replace").decode()
        return tokenizer.encode(text, add_special_tokens=False).ids[:PIECES_A_WORD] or [unknown]

    by_length, found = defaultdict(list), {}
    for number, sentence in enumerate(sentences):
        by_length[sum(len(pieces(word)) for word in sentence)].append(number)
    for same in by_length.values():
        for some in (same[start : start + AT_ONCE] for start in range(0, len(same), AT_ONCE)):
            ids = [
                [opening, *(one for word in sentences[at] for one in pieces(word)), closing] for at in some
            ]
            embedded = table[np.array(ids)]  # [sentences, pieces, CHANNELS]
            for number, states, own in zip(some, session({"embeddings": embedded})[0], embedded, strict=True):
                lasts = np.cumsum([len(pieces(word)) for word in sentences[number]])
                firsts = np.concatenate([[1], lasts[:-1] + 1])
                parts = [2 * states[firsts], _EMBEDDING_SCALE * own[firsts], _EMBEDDING_SCALE * own[lasts]]
                found[number] = np.concatenate(parts, axis=1).astype(np.float16)
    return [found[number] for number in range(len(sentences))]


def padded(features: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """[B, T, SIZE], and which words are real, [B, T]."""
    lengths = np.array([len(one) for one in features])
    real = np.arange(lengths.max()) < lengths[:, None]
    batch = np.zeros((*real.shape, SIZE), np.float32)
    batch[real] = np.concatenate(features)
    return batch, real
