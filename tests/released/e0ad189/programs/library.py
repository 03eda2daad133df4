"""Keep a library from Python, and search it."""

import json
import shutil
from pathlib import Path

import scenecaps

Path("holiday/Screenshots").mkdir(parents=True)
for name, copy in {"label": "cup", "bad": "bad", "caption": "Screenshots/other"}.items():
    shutil.copy(f"photos/{name}.jpg", f"holiday/{copy}.jpg")
options = {"describer": scenecaps.load(), "exclude": ["Screen*"], "format": "json"}

summary = scenecaps.describe_library("holiday", "new.jsonl", xmp=True, txt=True, draw="drawings", **options)
assert (summary.done, summary.skipped, summary.failed, len(summary.errors)) == (1, 0, 1, 1)
assert Path("holiday/cup.jpg.xmp").exists() and Path("drawings/cup.graph.png").exists()
caption = Path("holiday/cup.txt").read_text(encoding="utf-8").strip()

Path("holiday/bad.jpg").unlink()
Path("holiday/cup.jpg").rename("holiday/moved.jpg")
summary = scenecaps.describe_library("holiday", "new.jsonl", update=True, prune=True, **options)
assert summary.moved == 1 and not (summary.done or summary.missing or summary.outdated or summary.errors)
assert hasattr(summary, "pruned") and hasattr(summary, "passed_over")

(record,) = map(json.loads, Path("new.jsonl").read_text(encoding="utf-8").splitlines())
(hit,) = scenecaps.search("new.jsonl", record["objects"][0]["label"], top=5)
assert hit.score >= 0.6 and hit.whole and hit.match and "graph" in hit.by
assert hit.photo.samefile("holiday/moved.jpg") and hit.graph.caption.text == caption
