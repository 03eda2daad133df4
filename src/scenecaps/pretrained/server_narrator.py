"""A narrator behind OpenAI-style chat completions, as Ollama, llama.cpp, LM Studio and vLLM serve them."""

import base64
import codecs
import io
import math
import threading
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from PIL import Image
from pydantic import BaseModel, Field, ValidationError, ValidatorFunctionWrapHandler, field_validator

from scenecaps.pretrained.address import CHAT, Address
from scenecaps.pretrained.chat import MIN_P, REPLY_TOKENS, SAMPLES, THINKING_TOKENS, bare_pixels, yes_or_no
from scenecaps.pretrained.endpoint import Endpoint, Refused
from scenecaps.pretrained.narration import PROMPT, Narration, Sentence
from scenecaps.pretrained.replies import first_sentence

_LIKELIEST = {"temperature": 0, "seed": 1}
# What to leave out of a request, each time that the server refuses it. Most ignore what they do not know,
# but vLLM refuses "none" as an effort in older releases, and `min_p` with speculative decoding.
_LEFT_OUT = (
    (),
    ("reasoning_effort",),
    ("reasoning_effort", "min_p", "top_k", "chat_template_kwargs"),
    ("reasoning_effort", "min_p", "top_k", "chat_template_kwargs", "logprobs", "top_logprobs"),
)


class _Model(BaseModel):
    id: str


class _Models(BaseModel):
    data: list[_Model] | None  # Ollama's empty list is null


class _Token(BaseModel):
    token: str
    logprob: float = Field(le=0.001)
    utf8: list[Annotated[int, Field(ge=0, le=255)]] | None = Field(None, alias="bytes")
    top_logprobs: list["_Token"] | None = None

    @property
    def chance(self) -> float:
        return min(math.exp(self.logprob), 1.0)


class _Chances(BaseModel):
    content: list[_Token]


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None
    logprobs: _Chances | None = None

    @field_validator("logprobs", mode="wrap")
    @classmethod
    def _if_usable(cls, value: object, validate: ValidatorFunctionWrapHandler) -> _Chances | None:
        """A sentence is of use without them."""
        try:
            return validate(value)
        except ValidationError:
            return None

    def pieces(self) -> Iterator[tuple[str, float]]:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        for token in self.logprobs.content if self.logprobs else ():
            yield decoder.decode(bytes(token.utf8)) if token.utf8 else token.token, token.chance


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


class ServerNarrator:
    def __init__(self, url: str) -> None:
        """Asks for the server's models, so that a wrong URL fails before any photo is sent."""
        address = Address(url)
        self.endpoint = Endpoint(address)
        self.model = self._chosen_model(address.model)
        # One photo at a time. Others would spend their time limit in the server's queue,
        # push this one out of its prompt cache, and change its results by sharing a batch.
        self.turn = threading.Lock()

    def look(self, photo: Image.Image) -> Narration:
        jpeg = io.BytesIO()
        bare_pixels(photo).save(jpeg, "JPEG", quality=90)
        return _Narration(self, "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode())

    def _chosen_model(self, named: str) -> str:
        """A named one need not be listed: Ollama lists "llava" as "llava:latest"."""
        endpoint = self.endpoint
        try:
            listed = endpoint.ask("/models", None, _Models, endpoint.deadline()).data or []
        except Refused as refusal:
            if named and refusal.status in (404, 405, 501):
                return named
            raise
        if named or len(listed) == 1:
            return named or listed[0].id
        if not listed:
            raise endpoint.failure("has no model")
        names = endpoint.quoted(", ".join(sorted(model.id for model in listed)))
        raise endpoint.failure(f"has several models; end the URL with #MODEL, for one of {names}")


class _Narration:
    def __init__(self, narrator: ServerNarrator, image: str) -> None:
        self._narrator, self._endpoint, self._image = narrator, narrator.endpoint, image
        self._refusals, self._tokens = 0, REPLY_TOKENS
        self._sentences: list[Sentence] = []

    def sentences(self) -> list[Sentence]:
        """A request each, since Ollama and LM Studio have no `n`. Samples with no sentence are left out."""
        with self._narrator.turn:
            if not self._sentences:
                deadline = self._endpoint.deadline()
                likeliest = self._sentence(deadline, **_LIKELIEST)
                if not likeliest.text:
                    raise self._endpoint.failure("gave no sentence for the photo")
                samples = [
                    self._sentence(deadline, temperature=1, top_p=1, top_k=0, min_p=MIN_P, seed=1 + number)
                    for number in range(SAMPLES)
                ]
                self._sentences = [likeliest, *(sample for sample in samples if sample.text)]
        return list(self._sentences)

    def weigh(self, text: str) -> Sentence:
        """Chat completions give chances only for the model's own words."""
        return Sentence(text)

    def agreement(self, questions: Sequence[str]) -> list[float] | None:
        shares = []
        with self._narrator.turn:
            deadline = self._endpoint.deadline()
            for question in questions:
                choice = self._ask(yes_or_no(question), deadline, **_LIKELIEST, max_tokens=1, top_logprobs=20)
                chances = choice.logprobs
                likely = (chances.content[0].top_logprobs or []) if chances and chances.content else []
                yes, no = (
                    sum(token.chance for token in likely if token.token.strip().lower() == word)
                    for word in ("yes", "no")
                )
                if not yes + no:
                    return None
                shares.append(yes / (yes + no))
        return shares

    def _sentence(self, deadline: float, **sampling: float) -> Sentence:
        choice = self._ask(PROMPT, deadline, max_tokens=self._tokens, top_logprobs=1, **sampling)
        sentence = first_sentence(choice.message.content or "", choice.pieces())
        if not sentence.text and choice.finish_reason == "length" and self._tokens < THINKING_TOKENS:
            self._tokens = THINKING_TOKENS
            return self._sentence(deadline, **sampling)
        return sentence

    def _ask(self, text: str, deadline: float, **options: float) -> _Choice:
        # The photo comes first, so that the server's prompt cache holds it from one request to the next.
        content = [{"type": "image_url", "image_url": {"url": self._image}}, {"type": "text", "text": text}]
        request: dict[str, Any] = {
            "model": self._narrator.model,
            "messages": [{"role": "user", "content": content}],
            "stream": False,
            "logprobs": True,
            "reasoning_effort": "none",
            "chat_template_kwargs": {"enable_thinking": False},
            **options,
        }
        while True:
            sent = {key: value for key, value in request.items() if key not in _LEFT_OUT[self._refusals]}
            try:
                return self._endpoint.ask(CHAT, sent, _Completion, deadline).choices[0]
            except Refused as refusal:
                if refusal.status not in (400, 422) or self._refusals + 1 == len(_LEFT_OUT):
                    raise
                self._refusals += 1
