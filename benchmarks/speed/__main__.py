"""python -m benchmarks.speed --data DATA: `describe` beside Transformers' detector and SmolVLM."""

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
from benchmarks.speed.rows import NO_NARRATOR, PEER, STOCK_NARRATOR, measure
from scenecaps.pretrained.devices import cpu_threads
from scenecaps.pretrained.quality import QUALITIES
from scenecaps.pretrained.sessions import FULL_RANGE, safe_levels

STAGES = (
    "decoding",
    "detector",
    "features",
    "looking",
    "sentences",
    "questions",
    "reading",
    "graph",
    "caption",
)
OTHERS = {"peer": PEER, "narrator": STOCK_NARRATOR, "none": NO_NARRATOR}


def main(
    data: Data,
    photos: Ids = "photos/val.txt",
    limit: Limit = None,
    rows: Annotated[str, typer.Option(help="Qualities, `peer`, `narrator` and `none`.")] = ",".join(
        [*OTHERS, *QUALITIES]
    ),
    library: Annotated[int, typer.Option(help="Photos in the folder run; 0 skips the commands.")] = 3000,
    graphs: Annotated[int, typer.Option(min=2, help="Graphs in the run of `caption`.")] = 4000,
    runs: Annotated[int, typer.Option(min=1, help="Start-up times are the median of so many.")] = 3,
    device: str = "cpu",
    model: Model = None,
) -> None:
    truth = true_captions(data, photos, limit)
    files = [photo_of(data, key) for key in truth]
    print(f"{photos}, {len(files)} photos; {_hardware(device)}\n")
    print(
        "| | s a photo | times the peer's speed | times stock SmolVLM's | box AP | CIDEr | peak MB "
        f"| % {', '.join(STAGES)} |"
    )
    print("| --- " * 8 + "|")
    seconds = {}
    for name in (OTHERS.get(name, name) for name in rows.split(",") if name):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            row = process.submit(measure, name, files, device, model).result()
        seconds[name] = row.seconds
        captions = dict(zip(truth, row.captions, strict=False))
        cells = [
            f"{row.seconds:.3f}",
            *(
                f"{seconds[one] / row.seconds:.2f}" if one in seconds else ""
                for one in (PEER, STOCK_NARRATOR)
            ),
            f"{box_ap(list(truth.values()), row.detections):.1f}" if row.detections else "",
            f"{caption_scores(truth, captions).scores()['CIDEr']:.1f}" if captions else "",
            f"{row.megabytes:,.0f}",
            ", ".join(
                f"{100 * row.stages[stage] / row.stages.total():.0f}" for stage in STAGES if row.stages
            ),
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
