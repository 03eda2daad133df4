"""Call the other commands and read what they print. `succeed` runs one and requires status 0."""

import csv
import json
from pathlib import Path


def main(succeed):
    def records(*arguments):
        return [json.loads(line) for line in succeed(*arguments, "--json").out.splitlines()]

    (example,) = records("describe", "--example", "--draw", "drawings", "--neutral", "--beam-size", "1")
    assert example["objects"] and example["caption"]["text"]
    assert len(list(Path("drawings").glob("*.graph.png"))) == 1

    Path("typed.jsonl").write_text(
        '{"image": {"id": 1}, "objects": ["dog", "frisbee"], "references": ["A dog with a frisbee."]}\n'
        '{"image": {"id": 2}, "objects": ["cat", "couch"], "references": ["A cat on a couch."]}\n'
    )
    rows = list(csv.DictReader(succeed("caption", "typed.jsonl", "--format", "csv").out.splitlines()))
    assert [row["path"] for row in rows] == ["1", "2"] and all(row["caption"] for row in rows)

    succeed("caption", "typed.jsonl", "--device", "cpu", "--out", "captioned.jsonl")
    files = ["--truth", "typed.jsonl", "--predicted", "captioned.jsonl"]
    (report,) = records("evaluate", "captions", *files, "--no-meteor", "--no-spice")
    assert all(report[name] >= 0 for name in ("BLEU-4", "ROUGE-L", "CIDEr"))

    (hit,) = records("search", "captioned.jsonl", "cat", "--top", "1")
    assert hit["image"]["id"] == "2" and hit["search"]["score"] > 0 and "cat" in hit["search"]["match"]
