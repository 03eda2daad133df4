"""What the pretrained models give in Transformers, to hold our own graphs against."""

from functools import cache

import torch
from tokenizers import Tokenizer

from scenecaps.pretrained import hub
from scenecaps.pretrained.in_torch import load_pretrained


@cache
def _text_tower():
    model, _ = load_pretrained(hub.IMAGE_ENCODER, "SiglipTextModel", "AutoImageProcessor")
    tokenizer = Tokenizer.from_file(f"{hub.cached_folder(hub.IMAGE_ENCODER)}/tokenizer.json")
    tokenizer.enable_padding(pad_id=1, length=64)
    return model, tokenizer


def text_vectors(texts):
    model, tokenizer = _text_tower()
    tokens = torch.tensor([tokenizer.encode(text.lower()).ids for text in texts])
    return torch.nn.functional.normalize(model(input_ids=tokens).pooler_output).numpy()
