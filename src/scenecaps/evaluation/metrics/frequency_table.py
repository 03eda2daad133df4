"""CIDEr's document frequencies as a file."""

from collections import defaultdict
from pathlib import Path

from scenecaps.evaluation.metrics.cider import Frequencies
from scenecaps.formats.common.files import read_json
from scenecaps.formats.common.writing import write_json

STORED = Path(__file__).with_name("coco_frequencies.json.gz")


def write_frequencies(frequencies: Frequencies, path: Path) -> None:
    by_count = defaultdict(list)  # sorted lists compress to half the size of a plain table
    for gram, count in sorted(frequencies.counts.items()):
        by_count[count].append(gram)
    write_json({"images": frequencies.images, "ngrams": by_count}, path)


def stored_frequencies() -> Frequencies:
    table = read_json(STORED)
    counts = {gram: int(count) for count, grams in table["ngrams"].items() for gram in grams}
    return Frequencies(table["images"], counts)
