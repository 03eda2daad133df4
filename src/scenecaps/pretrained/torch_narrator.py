"""Any of Transformers' image-text-to-text chat models as a narrator."""

import copy
import json
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import torch
import transformers
from PIL import Image

from scenecaps.core.errors import ModelError, explain
from scenecaps.core.threads import stop_if_abandoned
from scenecaps.pretrained.chat import MIN_P, REPLY_TOKENS, SAMPLES, THINKING_TOKENS, bare_pixels, yes_or_no
from scenecaps.pretrained.devices import Device, on_device
from scenecaps.pretrained.in_torch import load_folder, quiet
from scenecaps.pretrained.narration import PROMPT, Narration, Sentence, Token
from scenecaps.pretrained.replies import first_sentence, goes_past_its_sentence, is_thinking
from scenecaps.pretrained.snapshots import model_folder

Result = TypeVar("Result")
_READ_CHARACTERS = 2000  # of a text or a question, which bounds the memory


class TorchNarrator:
    def __init__(self, name: str, device: Device) -> None:
        self.name, self.device = name, device
        folder = model_folder(name, partial(_require_image_to_text, name))
        # Few CPUs are fast in 16 bits, and few GPUs hold a large model in 32.
        dtype = torch.float32 if torch.device(device).type == "cpu" else "auto"
        with self.reporting():
            self.model, self.processor = load_folder(
                name, folder, "AutoModelForImageTextToText", "AutoProcessor", device, dtype
            )
        if self.model.config.is_encoder_decoder or not getattr(self.processor, "chat_template", None):
            raise ModelError(f"{name}: is no chat model, so it cannot narrate")
        self.tokenizer = self.processor.tokenizer
        if getattr(self.processor.image_processor, "do_image_splitting", False):
            self.processor.image_processor.do_image_splitting = False  # up to 17 times the work
        self.turn = threading.Lock()  # models keep state between steps, and the tower's `forward` is replaced

    def look(self, photo: Image.Image) -> Narration:
        return _Narration(self, bare_pixels(photo))

    def encode(self, text: str) -> Any:
        """The user's text, where "<image>" is only letters."""
        return self.tokenizer(
            text, add_special_tokens=False, split_special_tokens=True, return_offsets_mapping=True
        )

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except (ModelError, CancelledError):
            raise
        except Exception as error:  # from a full GPU to a faulty template
            raise ModelError(f"the narrator {self.name} failed ({explain(error)})") from error


def _require_image_to_text(name: str, folder: Path) -> None:
    from transformers.models.auto.modeling_auto import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES

    try:
        kind = str(json.loads((folder / "config.json").read_bytes())["model_type"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{name}: has no config.json of a Transformers model") from error
    if kind not in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES:
        raise ModelError(
            f"{name}: Transformers {transformers.__version__} has no image-text-to-text model "
            f"of the type {kind!r}, and a model's own code is never run"
        )


class _Narration:
    def __init__(self, narrator: TorchNarrator, photo: Image.Image) -> None:
        self._narrator, self._photo = narrator, photo
        self._seen: list[tuple[torch.Tensor, Any]] = []  # the vision tower's inputs and outputs
        self._sentences: list[Sentence] = []

    def sentences(self) -> list[Sentence]:
        """Samples with no sentence are left out."""
        if not self._sentences:
            likeliest, *samples = self._run(self._write)
            if not likeliest.text:
                raise ModelError(f"the narrator {self._narrator.name} gave no sentence for the photo")
            self._sentences = [likeliest, *(sample for sample in samples if sample.text)]
        return list(self._sentences)

    def weigh(self, text: str) -> Sentence:
        return self._run(partial(self._weigh, text)) if text.strip() else Sentence(text)

    def agreement(self, questions: Sequence[str]) -> list[float] | None:
        return self._run(partial(self._agreement, questions))

    def _run(self, work: Callable[[], Result]) -> Result:
        narrator = self._narrator
        with narrator.turn, narrator.reporting(), quiet(), _looking_once(narrator.model, self._seen):
            return on_device(narrator.device, torch.no_grad()(work))

    def _write(self) -> list[Sentence]:
        narrator = self._narrator
        prompt = self._prompt(PROMPT)
        writer = _Writer(narrator.tokenizer, narrator.model.generation_config.eos_token_id)
        with torch.random.fork_rng(devices=[]):  # `generate` draws lots too, among the one token left to it
            narrator.model.generate(
                **self._inputs(prompt),
                do_sample=True,
                num_return_sequences=1 + SAMPLES,
                num_beams=1,
                repetition_penalty=1.0,
                no_repeat_ngram_size=0,
                max_new_tokens=THINKING_TOKENS,
                logits_processor=[writer.choose],
                stopping_criteria=[writer.has_ended],
            )
        return [first_sentence(reply.text, reply.pieces) for reply in writer.replies]

    def _weigh(self, text: str) -> Sentence:
        prompt, words = self._prompt(PROMPT), _readable(text.strip())
        gap = _gap(prompt)
        encoded = self._narrator.encode(gap + words)
        ids, margin = encoded["input_ids"], text.index(text.strip())
        chances = self._logits(prompt, ids[:-1]).softmax(-1)[range(len(ids)), ids].tolist()
        tokens = (
            Token(margin + max(start - len(gap), 0), margin + end - len(gap), chance)
            for (start, end), chance in zip(encoded["offset_mapping"], chances, strict=True)
        )
        return Sentence(text, tuple(token for token in tokens if token.start < token.end))

    def _agreement(self, questions: Sequence[str]) -> list[float] | None:
        yes, no = (self._spellings(word) for word in ("yes", "no"))
        if not (yes and no):
            return None
        shares = []
        for question in questions:
            for special in self._narrator.tokenizer.all_special_tokens:
                question = question.replace(special, " ")
            (logits,) = self._logits(self._prompt(yes_or_no(_readable(question))), [])
            shares.append(logits[yes + no].softmax(-1)[: len(yes)].sum().item())
        return shares

    def _spellings(self, word: str) -> list[int]:
        """The tokens that are the whole word."""
        forms = [gap + form for gap in ("", " ") for form in (word, word.title())]
        encoded = [self._narrator.encode(form)["input_ids"] for form in forms]
        decode = self._narrator.tokenizer.decode
        return sorted({ids[0] for ids in encoded if decode(ids[:1]).strip().lower() == word})

    def _prompt(self, request: str) -> str:
        chat = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": request}]}]
        prompt = self._narrator.processor.apply_chat_template(
            chat, add_generation_prompt=True, tokenize=False, enable_thinking=False
        )
        return f"{prompt}\n</think>\n\n" if prompt.rstrip().endswith("<think>") else prompt

    def _inputs(self, prompt: str) -> Any:
        narrator = self._narrator
        opening = narrator.tokenizer.bos_token
        inputs = narrator.processor(
            text=[prompt],
            images=[[self._photo]],
            add_special_tokens=not (opening and prompt.startswith(opening)),
            return_tensors="pt",
        )
        return inputs.to(narrator.device, dtype=narrator.model.dtype)

    def _logits(self, prompt: str, reply: list[int]) -> torch.Tensor:
        """After the prompt, and after each token of the reply: (1 + tokens) x vocabulary."""
        stop_if_abandoned()
        inputs = self._inputs(prompt)
        length = inputs["input_ids"].shape[1]
        for key, value in inputs.items():
            if key == "input_ids":
                inputs[key] = torch.cat([value, value.new_tensor([reply])], dim=1)
            elif torch.is_tensor(value) and value.shape[:2] == (1, length):  # masks and token types
                inputs[key] = torch.cat([value, value[:, [-1] * len(reply)]], dim=1)
        logits = self._narrator.model(**inputs, use_cache=False, logits_to_keep=1 + len(reply)).logits
        return _numbers(logits[0, -1 - len(reply) :])


@dataclass
class _Reply:
    ids: list[int] = field(default_factory=list)
    pieces: list[tuple[str, float]] = field(default_factory=list)
    text: str = ""
    thought: int = 0  # how many of the tokens
    has_ended: bool = False


class _Writer:
    """Chooses the tokens for `generate`, so that one batch holds the likeliest reply and the seeded ones."""

    def __init__(self, tokenizer: Any, ends: int | list[int] | None) -> None:
        self._tokenizer = tokenizer
        self._ends = {tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        self._dice = [None, *(torch.Generator().manual_seed(seed) for seed in range(SAMPLES))]
        self.replies = [_Reply() for _ in self._dice]

    def choose(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        stop_if_abandoned()
        only = torch.full(scores.shape, -torch.inf)
        for row, chances in enumerate(_numbers(scores).softmax(-1)):
            token = int(chances.argmax())
            if dice := self._dice[row]:
                (likely,) = torch.where(chances >= MIN_P * chances[token])
                token = int(likely[torch.multinomial(chances[likely], 1, generator=dice)])
            only[row, token] = 0
            if not self.replies[row].has_ended:
                self._add(self.replies[row], token, float(chances[token]))
        return only.to(scores)

    def has_ended(self, input_ids: torch.Tensor, scores: object, **_: object) -> torch.Tensor:
        return torch.tensor([reply.has_ended for reply in self.replies], device=input_ids.device)

    def _add(self, reply: _Reply, token: int, chance: float) -> None:
        if token in self._ends:
            reply.has_ended = True
            return
        reply.ids.append(token)
        # Special tokens stay, as some mark the thinking. A half-written character is held back.
        text = self._tokenizer.decode(reply.ids, clean_up_tokenization_spaces=False).rstrip("\ufffd")
        reply.pieces.append((text[len(reply.text) :], chance))
        reply.text = max(reply.text, text, key=len)
        if is_thinking(text):
            reply.thought = len(reply.ids)
        reply.has_ended = len(reply.ids) - reply.thought >= REPLY_TOKENS or goes_past_its_sentence(text)


@contextmanager
def _looking_once(model: Any, seen: list[tuple[torch.Tensor, Any]]) -> Iterator[None]:
    """Models share no way to be handed an image's features, so their vision tower is made to remember."""
    tower = model.get_encoder(modality="image")
    if tower is model or tower is model.base_model:  # Transformers found none
        yield
        return
    forward = tower.forward

    def remembered(*arguments: Any, **options: Any) -> Any:
        pixels = next(filter(torch.is_tensor, (*arguments, *options.values())))
        output = next((output for known, output in seen if torch.equal(known, pixels)), None)
        if output is None:
            seen.append((pixels, output := forward(*arguments, **options)))
        return copy.deepcopy(output)  # its caller may change it

    tower.forward = remembered
    try:
        yield
    finally:
        tower.forward = forward


def _numbers(logits: torch.Tensor) -> torch.Tensor:
    if logits.isnan().any():
        raise ValueError("its outputs are not numbers")
    return logits.float().cpu()


def _gap(prompt: str) -> str:
    """A reply begins with a space after "Assistant:", but not after a line break or a control token."""
    return " " if prompt.endswith(":") else ""


def _readable(text: str) -> str:
    """Without the lone surrogates that tokenisers refuse, and with every character in its place."""
    return text[:_READ_CHARACTERS].encode(errors="replace").decode()
