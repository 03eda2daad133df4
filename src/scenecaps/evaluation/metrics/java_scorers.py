"""METEOR and SPICE, from the reference's Java programs in pycocoevalcap."""

import json
import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from scenecaps.core.errors import ScenecapsError
from scenecaps.evaluation.metrics.caption_scores import CaptionedImage
from scenecaps.evaluation.metrics.tokens import metric_tokens

# pycocoevalcap prints to standard output, and hangs at exit once Java has failed, so it gets a process.
_PROGRAM = """
import importlib, json, os, sys, traceback
name, references, captions = json.load(sys.stdin)
try:
    scorer = getattr(importlib.import_module(f"pycocoevalcap.{name.lower()}.{name.lower()}"), name)()
    print("\\n", float(scorer.compute_score(references, captions)[0]), flush=True)
except BaseException:
    traceback.print_exc()
    os._exit(1)
os._exit(0)
"""


def java_score(
    name: Literal["METEOR", "SPICE"], images: Sequence[CaptionedImage], *, download: bool
) -> float:
    """The score times 100. Raises ScenecapsError with the reason where it is unavailable."""
    package = find_spec("pycocoevalcap")
    if package is None:
        raise ScenecapsError('needs Java and the "java-metrics" extra')
    if shutil.which("java") is None:
        raise ScenecapsError("needs Java, which is not on the PATH")
    folders = map(Path, package.submodule_search_locations or [])
    if name == "SPICE" and not (
        download or any(any(f.glob("spice/lib/*corenlp*models.jar")) for f in folders)
    ):
        raise ScenecapsError("needs Stanford CoreNLP, which --spice downloads")
    references = {number: list(map(_line, image.references)) for number, image in enumerate(images)}
    captions = {number: [_line(image.caption)] for number, image in enumerate(images)}
    done = subprocess.run(
        [sys.executable, "-P", "-c", _PROGRAM],
        input=json.dumps([name.title(), references, captions]),
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise ScenecapsError(f"its reference program failed: {cause}")
    return 100 * float(done.stdout.split()[-1])


def _line(caption: str) -> str:
    return " ".join(metric_tokens(caption))
