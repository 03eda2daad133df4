"""python -m benchmarks.speed --data DATA: `describe` beside Transformers' object-detection pipeline."""

import platform
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.scoring import Data, Ids, Limit, Model, caption_scores, photo_of, true_captions
from benchmarks.speed.box_ap import box_ap
from benchmarks.speed.commands import command_figures
from benchmarks.speed.rows import PEER, measure
from scenecaps.perception.devices import cpu_threads
from scenecaps.perception.quality import QUALITIES
from scenecaps.perception.sessions import FULL_RANGE, safe_levels

STAGES = ("decoding", "detector", "features", "graph", "caption")


def main(
    data: Data,
    photos: Ids = "photos/val.txt",
    limit: Limit = None,
    rows: Annotated[str, typer.Option(help="Qualities, and `peer`.")] = ",".join(["peer", *QUALITIES]),
    library: Annotated[int, typer.Option(help="Photos in the folder run; 0 skips the commands.")] = 3000,
    graphs: Annotated[int, typer.Option(min=2, help="Graphs in the run of `caption`.")] = 4000,
    runs: Annotated[int, typer.Option(min=1, help="Start-up times are the median of so many.")] = 3,
    device: str = "cpu",
    model: Model = None,
) -> None:
    truth = true_captions(data, photos, limit)
    files = [photo_of(data, key) for key in truth]
    print(f"{photos}, {len(files)} photos; {_hardware(device)}\n")
    print(f"| | s a photo | times the peer's speed | box AP | CIDEr | peak MB | % {', '.join(STAGES)} |")
    print("| --- " * 7 + "|")
    peer = None
    for name in (PEER if name == "peer" else name for name in rows.split(",") if name):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            row = process.submit(measure, name, files, device, model).result()
        peer = row.seconds if name == PEER else peer
        captions = dict(zip(truth, row.captions, strict=False))
        cells = [
            f"{row.seconds:.3f}",
            f"{peer / row.seconds:.1f}" if peer else "",
            f"{box_ap(list(truth.values()), row.detections):.1f}",
            f"{caption_scores(truth, captions).scores()['CIDEr']:.1f}" if captions else "",
            f"{row.megabytes:,.0f}",
            ", ".join(f"{100 * row.stages[stage] / row.stages.total():.0f}" for stage in STAGES if captions),
        ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    options = ["--device", device, *(["--model", model] if model else [])]
    for line in command_figures(files, library, graphs, runs, options) if library else ():
        print(line, flush=True)


def _hardware(device: str) -> str:
    info = Path("/proc/cpuinfo")
    name = info.read_text().partition("model name\t: ")[2].partition("\n")[0] if info.exists() else ""
    vnni = "with" if safe_levels() == FULL_RANGE else "without"
    gpu = f"{import_module('torch').cuda.get_device_name()}, " if device == "cuda" else ""
    return f"{gpu}{cpu_threads()} threads of {name or platform.machine()}, {vnni} VNNI"


if __name__ == "__main__":
    typer.run(main)
