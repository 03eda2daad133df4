"""The default narrator: SmolVLM on one tile, in ONNX Runtime."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from PIL import Image
from tokenizers import Tokenizer

from scenecaps.core.arrays import softmax
from scenecaps.core.errors import ModelError
from scenecaps.core.threads import batched
from scenecaps.formats.common.files import read_json
from scenecaps.pretrained import hub
from scenecaps.pretrained.narration import PROMPT, Narration, Sentence, Token
from scenecaps.pretrained.sessions import EXACT, REDUCED_RANGE, filled_graph, open_session
from scenecaps.pretrained.tensors import Tensors
from scenecaps.pretrained.token_tree import ROOT, TokenTree

SAMPLES, SENTENCE_TOKENS = 4, 30
LEAST_SHARE = 1 / 20  # of the likeliest token's chance, for another to be sampled
# These bound the memory. The rest of a longer text or question is not read.
TEXT_TOKENS, QUESTION_TOKENS, AT_ONCE = 512, 64, 32
# The chat template is BEFORE_IMAGE, the image, AFTER_IMAGE, the request, AFTER_REQUEST, and the answer.
BEFORE_IMAGE = "<|im_start|>User:<fake_token_around_image><global-img>"
AFTER_IMAGE, AFTER_REQUEST = "<fake_token_around_image>", "<end_of_utterance>\nAssistant:"
YES, NO = (" Yes", " yes"), (" No", " no")
_STOP = re.compile(r"""(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St|Mt|Jr|No|vs))(?<!\bMrs)[.!?]["”')]?$""")


class SmolVlm:
    def __init__(
        self,
        threads: int | None = None,
        *,
        samples: int = SAMPLES,
        model: str = hub.NARRATOR,
        rounded: bool = True,
    ) -> None:
        """`model` may be the folder of another size of SmolVLM."""
        levels = REDUCED_RANGE if rounded else EXACT
        files = [
            filled_graph(model, f"smolvlm.{part}", levels) for part in ("image_tower", "decoder", "head")
        ]
        self._tower, decoder, self._head = (open_session(file, threads=threads) for file in files)
        folder = hub.cached_folder(model)
        assert folder
        config, self._weights = read_json(folder / "config.json"), Tensors(folder / "model.safetensors")
        self.samples, self._side = samples, config["vision_config"]["image_size"]
        try:
            self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # it raises nothing narrower
            raise ModelError(f"{folder}/tokenizer.json: damaged; delete it to download it again") from error
        opening, self._after_image, self._after_request = (
            self.tokenizer.encode(part).ids for part in (BEFORE_IMAGE, AFTER_IMAGE, AFTER_REQUEST)
        )
        self.tokenizer.encode_special_tokens = True  # from here on, their names are text like any other
        self.special = frozenset(self.tokenizer.get_added_tokens_decoder())
        answers = [self.tokenizer.encode(word).ids[0] for word in (*YES, *NO)]
        self.answers = np.stack([self._row("lm_head.weight", token) for token in answers])

        text = config["text_config"]
        empty = np.zeros((1, text["num_key_value_heads"], 0, text["head_dim"]), np.float32)
        self._opening = TokenTree(decoder, [empty] * 2 * text["num_hidden_layers"])
        self._before_image = self._opening.grow(ROOT, [opening], self.embed)[0][-1]

    def look(self, photo: Image.Image) -> Narration:
        tile = np.asarray(photo.convert("RGB").resize((self._side, self._side), Image.Resampling.LANCZOS))
        seen = self._tower({"pixels": tile[None]})[0][0]
        image = [*range(-len(seen), 0), *self._after_image]  # a negative token is a row of `seen`
        tree = self._opening.fork()
        (nodes,) = tree.grow(
            self._before_image,
            [image + self.request(PROMPT)],
            lambda token: seen[token] if token < 0 else self.embed(token),
        )
        return _Narration(self, tree, nodes[len(image) - 1], nodes[-1], zlib.crc32(tile.tobytes()))

    def request(self, text: str) -> list[int]:
        """The tokens from the image to the answer."""
        return self.tokenizer.encode(_encodable(text)).ids[:QUESTION_TOKENS] + self._after_request

    def embed(self, token: int) -> np.ndarray:
        return self._row("model.text_model.embed_tokens.weight", token)

    def chances(self, states: np.ndarray) -> Iterator[np.ndarray]:
        """Of every token, after each state."""
        for start in range(0, len(states), AT_ONCE):
            yield from softmax(self._head({"states": states[None, start : start + AT_ONCE]})[0][0])

    def _row(self, table: str, token: int) -> np.ndarray:
        return self._weights.rows(table, token, token + 1)[0]


@dataclass(frozen=True)
class _Narration:
    """Each call grows its own fork of the tree, so none depends on another."""

    model: SmolVlm
    tree: TokenTree
    after_image: int  # nodes of the tree
    after_prompt: int
    seed: int

    def sentences(self) -> list[Sentence]:
        model, tree = self.model, self.tree.fork()
        dice = (np.random.default_rng([self.seed, number]) for number in range(model.samples))
        drafts = going = [_Draft(one) for one in (None, *dice)]
        while going:
            branches = tree.grow(self.after_prompt, [draft.ids for draft in going], model.embed)
            ends = [branch[-1] if branch else self.after_prompt for branch in branches]
            distinct = sorted(set(ends))
            chances = dict(zip(distinct, model.chances(tree.states(distinct)), strict=True))
            going = [draft for draft, end in zip(going, ends, strict=True) if draft.add(chances[end], model)]
        return [Sentence(draft.text, tuple(draft.tokens)) for draft in drafts]

    def weigh(self, text: str) -> Sentence:
        words = text.strip()
        if not words:
            return Sentence(text)
        encoded, tree = self.model.tokenizer.encode(f" {_encodable(words)}"), self.tree.fork()
        ids, margin = encoded.ids[:TEXT_TOKENS], text.index(words)
        (nodes,) = tree.grow(self.after_prompt, [ids[:-1]], self.model.embed)
        chances = self.model.chances(tree.states([self.after_prompt, *nodes]))
        tokens = (
            Token(margin + max(start - 1, 0), margin + end - 1, float(row[token]))
            for token, row, (start, end) in zip(ids, chances, encoded.offsets, strict=False)
        )
        return Sentence(text, tuple(tokens))

    def agreement(self, questions: Sequence[str]) -> list[float]:
        shares: list[float] = []
        for batch in batched(map(self.model.request, questions), AT_ONCE):
            tree = self.tree.fork()
            ends = [branch[-1] for branch in tree.grow(self.after_image, batch, self.model.embed)]
            logits = np.einsum("qc,ac->qa", tree.states(ends), self.model.answers)  # without BLAS's threads
            shares += softmax(logits)[:, : len(YES)].sum(axis=1).tolist()
        return shares


@dataclass
class _Draft:
    """A sentence that is being written, by the likeliest tokens if it has no dice."""

    dice: np.random.Generator | None
    text: str = ""
    ids: list[int] = field(default_factory=list)
    tokens: list[Token] = field(default_factory=list)

    def add(self, chances: np.ndarray, model: SmolVlm) -> bool:
        """Choose the next token, and tell whether the sentence goes on."""
        token = int(chances.argmax()) if self.dice is None else sample(chances, self.dice)
        piece = model.tokenizer.decode([token])
        if token in model.special or "\n" in piece or (piece[:1] == " " and has_ended(self.text)):
            return False
        self.ids.append(token)
        text = model.tokenizer.decode(self.ids).lstrip()
        # A character of several bytes may take several tokens, and each of them covers it.
        start = len(self.text.removesuffix("\N{REPLACEMENT CHARACTER}"))
        self.text = text
        self.tokens.append(Token(start, len(text), float(chances[token])))
        may_be_a_decimal = text[-2:-1].isdigit()
        return len(self.ids) < SENTENCE_TOKENS and (may_be_a_decimal or not has_ended(text))


def sample(chances: np.ndarray, dice: np.random.Generator) -> int:
    likely = np.flatnonzero(chances >= chances.max() * LEAST_SHARE)
    return int(dice.choice(likely, p=chances[likely] / chances[likely].sum()))


def has_ended(text: str) -> bool:
    """A stop ends no sentence after an initial or a title, or inside a quotation."""
    return bool(_STOP.search(text)) and text.count('"') % 2 == 0 and text.count("“") <= text.count("”")


def _encodable(text: str) -> str:
    """Of the same length, without the lone surrogates that the tokeniser refuses."""
    return text.encode(errors="replace").decode()
