"""One system's pass over some photos, in a process of its own.

Nothing heavy is imported here, so that the memory is the system's own and any release can be loaded.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import psutil

SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
PROMPT = "Provide a one-sentence caption for the provided image."
NEW_TOKENS = 30

Describe = Callable[[str], tuple[str, bool | None]]  # the caption, and whether it asks for a review


def _scenecaps(model: str | None) -> Describe:
    import scenecaps

    describer = scenecaps.load(model, device="cpu")

    def describe(file: str) -> tuple[str, bool]:
        graph = describer.describe(file)
        return graph.caption.text, bool(getattr(graph, "review", None))  # early releases have no such field

    return describe


def _smolvlm() -> Describe:
    """At its quickest: one tile, greedy search, and a stop at the first sentence's end."""
    import torch
    from PIL import Image, ImageOps
    from transformers import AutoModelForImageTextToText, AutoProcessor

    processor = AutoProcessor.from_pretrained(SMOLVLM, do_image_splitting=False, size={"longest_edge": 512})
    network = AutoModelForImageTextToText.from_pretrained(SMOLVLM, dtype=torch.float32).eval()
    turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": PROMPT}]}
    prompt = processor.apply_chat_template([turn], add_generation_prompt=True)
    ends = processor.tokenizer.convert_tokens_to_ids([".", "<end_of_utterance>"])

    @torch.inference_mode()
    def describe(file: str) -> tuple[str, None]:
        with Image.open(file) as opened:
            picture = ImageOps.exif_transpose(opened).convert("RGB")
        inputs = processor(text=prompt, images=[picture], return_tensors="pt")
        tokens = network.generate(**inputs, do_sample=False, max_new_tokens=NEW_TOKENS, eos_token_id=ends)
        text = processor.decode(tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
        return " ".join(text.split()), None

    return describe


def _peak_megabytes() -> float:
    status = Path("/proc/self/status")  # unlike getrusage, it does not count the parent's peak
    peak = status.exists() and 1024 * int(status.read_text().partition("VmHWM:")[2].split()[0])
    return (peak or psutil.Process().memory_info().rss) / 1e6


def run(out: str) -> None:
    """Do the job on standard input. The peak memory is noted after each part of its photos."""
    job = json.load(sys.stdin)
    describe = _smolvlm() if job["system"] == "smolvlm" else _scenecaps(job["model"])
    describe(job["photos"]["coco"][0])
    parts = {}
    for name, files in job["photos"].items():
        rows = []
        for file in files:
            start = time.perf_counter()
            caption, review = describe(file)
            rows.append({"caption": caption, "review": review, "seconds": time.perf_counter() - start})
        parts[name] = {"photos": rows, "megabytes": _peak_megabytes()}
        print(f"{job['system']} has described {len(files)} {name} photos.", file=sys.stderr)
    scratch = Path(f"{out}.partial")
    scratch.write_text(json.dumps({"job": job, "parts": parts}, indent=1), encoding="utf-8")
    scratch.replace(out)
