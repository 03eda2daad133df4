"""One timed pass over the photos. Each runs in a process of its own, so that its memory is its own."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from scenecaps.core.boxes import Corners

PEER, STOCK_NARRATOR, NO_NARRATOR = "stock pipeline", "stock SmolVLM", "no narrator"
NEW_TOKENS = 30
Detection = tuple[str, float, Corners]


@dataclass
class Row:
    seconds: float = 0.0  # a photo, once the models are loaded
    megabytes: float = 0.0
    detections: list[list[Detection]] = field(default_factory=list)  # each photo's, with no threshold
    captions: list[str] = field(default_factory=list)
    stages: Counter[str] = field(default_factory=Counter)


def measure(name: str, photos: Sequence[Path], device: str, model: Path | None) -> Row:
    peer = {PEER: _peer, STOCK_NARRATOR: _stock_narrator}.get(name)
    row = peer(photos, device) if peer else _scenecaps(name, photos, device, model)
    status = Path("/proc/self/status")  # unlike getrusage, it does not count the parent's peak
    peak = status.exists() and 1024 * int(status.read_text().partition("VmHWM:")[2].split()[0])
    row.megabytes = (peak or psutil.Process().memory_info().rss) / 1e6
    return row


def _peer(photos: Sequence[Path], device: str) -> Row:
    from transformers import pipeline

    from scenecaps.pretrained import hub

    hub.download(hub.DETECTOR)
    detect, row = pipeline("object-detection", str(hub.cached_folder(hub.DETECTOR)), device=device), Row()
    detect(str(photos[0]))
    start = time.perf_counter()
    for photo in photos:
        found = detect(str(photo), threshold=0.0)
        row.detections.append([(one["label"], one["score"], tuple(one["box"].values())) for one in found])
    row.seconds = (time.perf_counter() - start) / len(photos)
    return row


def _stock_narrator(photos: Sequence[Path], device: str) -> Row:
    """At its quickest: one tile, greedy search, and a stop at the first sentence's end."""
    import torch
    from PIL import Image
    from transformers import AutoModelForImageTextToText, AutoProcessor

    from scenecaps.pretrained import hub
    from scenecaps.pretrained.narration import PROMPT

    processor = AutoProcessor.from_pretrained(
        hub.NARRATOR, do_image_splitting=False, size={"longest_edge": 512}
    )
    network = AutoModelForImageTextToText.from_pretrained(hub.NARRATOR, dtype=torch.float32).to(device).eval()
    turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": PROMPT}]}
    prompt = processor.apply_chat_template([turn], add_generation_prompt=True)
    ends = processor.tokenizer.convert_tokens_to_ids([".", "<end_of_utterance>"])

    @torch.inference_mode()
    def narrate(photo: Path) -> str:
        inputs = processor(text=prompt, images=[Image.open(photo).convert("RGB")], return_tensors="pt").to(
            device
        )
        tokens = network.generate(**inputs, do_sample=False, max_new_tokens=NEW_TOKENS, eos_token_id=ends)
        return processor.decode(tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True).strip()

    narrate(photos[0])
    start = time.perf_counter()
    captions = list(map(narrate, photos))
    return Row((time.perf_counter() - start) / len(photos), captions=captions)


def _scenecaps(name: str, photos: Sequence[Path], device: str, model: Path | None) -> Row:
    import scenecaps
    from scenecaps.models.captions.captioner import Captioner
    from scenecaps.perception import perceiver
    from scenecaps.pretrained import detector, encoders, smolvlm

    options = {"narrator": "none"} if name == NO_NARRATOR else {"quality": name}
    describer, row = scenecaps.load(model, device=device, **options), Row()
    list(describer.describe_all(photos[: 1 if device == "cpu" else 64]))
    everything, detect = {}, detector.Detr.detect

    def detect_and_keep(
        self: Any, opened: Sequence[Any], min_score: float = detector.MIN_SCORE
    ) -> list[list[Any]]:
        found = detect(self, opened, min_score=0.0)
        for photo, objects in zip(opened, found, strict=True):
            everything[photo.image.info["path"]] = [(one.category, one.score, one.box) for one in objects]
        return [[one for one in objects if one.score > min_score] for objects in found]

    def open_and_name(path: Path, short_side: int, **options: Any) -> Any:
        photo = open_photo(path, short_side, **options)
        photo.image.info["path"] = path
        return photo

    open_photo = perceiver.open_photo
    perceiver.open_photo = _timed(open_and_name, "decoding", row)
    detector.Detr.detect = _timed(detect_and_keep, "detector", row)
    encoders.VisualEncoder.encode_all = _timed(encoders.VisualEncoder.encode_all, "features", row)
    smolvlm.SmolVlm.look = _timed(smolvlm.SmolVlm.look, "looking", row)
    smolvlm._Narration.sentences = _timed(smolvlm._Narration.sentences, "sentences", row)
    smolvlm._Narration.agreement = _timed(smolvlm._Narration.agreement, "questions", row)
    perceiver.read_writing = _timed(perceiver.read_writing, "reading", row)
    perceiver.Perceiver.graph = _timed(perceiver.Perceiver.graph, "graph", row)
    Captioner.captions = _timed(Captioner.captions, "caption", row)
    start = time.perf_counter()
    row.captions = [graph.caption.text for graph in describer.describe_all(photos)]
    row.seconds = (time.perf_counter() - start) / len(photos)
    row.stages["graph"] -= row.stages["questions"]  # which are asked while it is made
    row.detections = [everything.get(photo, []) for photo in photos]
    return row


def _timed(function: Callable[..., Any], stage: str, row: Row) -> Callable[..., Any]:
    def timed(*arguments: Any, **options: Any) -> Any:
        start = time.perf_counter()
        result = function(*arguments, **options)
        seconds = time.perf_counter() - start
        row.stages[stage] += seconds
        return result

    return timed
