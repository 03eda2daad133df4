"""python recipes/detector_ranges.py PHOTO...: write the ranges of the detector's 8-bit tensors.

The shipped ranges come from 20 full-size COCO training photos.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import typer

from scenecaps.formats.common.writing import write_json
from scenecaps.photos.pixels import load_photo
from scenecaps.pretrained import hub
from scenecaps.pretrained.graphs.builder import Builder
from scenecaps.pretrained.graphs.detr import RANGES, Backbone
from scenecaps.pretrained.quality import QUALITIES
from scenecaps.pretrained.sessions import EXACT, open_session

VALUES_A_PHOTO = 20_000
SHARES = (1, 0.85, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2)


def best_range(values: np.ndarray) -> list[float]:
    """Clipping the rare extremes leaves finer steps for the rest; take the least squared error."""

    def error(limits: tuple[float, float]) -> float:
        step = (limits[1] - limits[0]) / 255
        return np.square(np.rint(values.clip(*limits) / step) * step - values).mean()

    candidates = [(min(values.min(), 0) * share, values.max() * share) for share in SHARES]
    return [float(f"{limit:.5g}") for limit in min(candidates, key=error)]


def main(photos: list[Path], out: Path = RANGES) -> None:
    hub.download(hub.DETECTOR)
    rng, samples = np.random.default_rng(0), []
    with TemporaryDirectory() as folder:
        with Path(folder, "constants").open("wb") as constants:
            net = Builder(Path(f"{hub.cached_folder(hub.DETECTOR)}"), EXACT, constants, "constants")
            names = Backbone(net).tensors
        Path(folder, "backbone.onnx").write_bytes(net.finished(*names).SerializeToString())
        session = open_session(Path(folder, "backbone.onnx"))
        for photo in map(load_photo, photos):
            pixels = np.asarray(photo.resize(QUALITIES["balanced"].detector_size(photo.size)))[None]
            samples.append(
                [rng.choice(tensor.ravel(), VALUES_A_PHOTO) for tensor in session({"pixels": pixels})]
            )
    write_json([best_range(np.concatenate(values)) for values in zip(*samples, strict=True)], out)
    print(f"Wrote {len(names)} ranges to {out}")


if __name__ == "__main__":
    typer.run(main)
