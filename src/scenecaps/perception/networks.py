"""The pretrained networks, which load when they are first needed."""

import logging
import threading
from collections.abc import Sequence
from functools import cache, lru_cache, partial

import numpy as np
from PIL import Image

from scenecaps.perception.witnesses.words import Words
from scenecaps.pretrained import colours, hub, text_reader
from scenecaps.pretrained.detector import Detector, load_detector
from scenecaps.pretrained.devices import Device, cpu_threads
from scenecaps.pretrained.encoders import Grids, VisualEncoder
from scenecaps.pretrained.narration import Narrator
from scenecaps.pretrained.narrators import load_narrator
from scenecaps.pretrained.quality import Quality
from scenecaps.pretrained.siglip import pooler

logger = logging.getLogger(__name__)


class Networks:
    """Safe to share between threads."""

    def __init__(
        self, detector: str, narrator: str | None, others: Sequence[str], device: Device, quality: Quality
    ) -> None:
        """`others` names the further pretrained models that are fetched with the detector."""
        self._names, self._device, self._quality = (detector, *others), device, quality
        self._names += (hub.NARRATOR,) * (narrator == hub.NARRATOR)
        self._narrator_name = narrator
        self._detector: Detector | None = None
        self._narrator: Narrator | None = None
        self._words = lru_cache(maxsize=4)(Words)  # by the user's own among them
        self._encoders: dict[str, VisualEncoder] = {}
        self._loading = threading.Lock()
        # Two networks side by side use the cores better than one after the other.
        self._threads = max(cpu_threads() // 2, 1) if quality.rounded else None
        self.has_reader = text_reader.is_installed()
        self._reader = cache(self._new_reader)

    @property
    def reader(self) -> text_reader.TextReader | None:
        with self._loading:
            return self._reader()

    def _new_reader(self) -> text_reader.TextReader | None:
        if self.has_reader:
            return text_reader.TextReader(self._threads)
        logger.warning("text in photos is not read, since RapidOCR or OpenCV is not installed")
        return None

    @property
    def detector(self) -> Detector:
        with self._loading:
            if self._detector is None:
                # All at once, so that the whole size is said, and no later run needs the network.
                if hub.cached_folder(self._names[0]) is None or hub.NARRATOR in self._names:
                    hub.download(*self._names)
                self._detector = load_detector(self._names[0], self._device, self._quality, self._threads)
            return self._detector

    @property
    def narrator(self) -> Narrator | None:
        with self._loading:
            if self._narrator is None and self._narrator_name:
                self._narrator = load_narrator(self._narrator_name, self._device)
            return self._narrator

    def words(self, own: tuple[str, ...]) -> Words:
        with self._loading:
            pooler()
            stored = self._words(())
        return self._words(own) if own else stored  # many words take seconds, and must hold up no other

    def encoder(self, name: str) -> VisualEncoder:
        with self._loading:
            if name not in self._encoders:
                self._encoders[name] = VisualEncoder(
                    name, self._device, rounded=self._quality.rounded, threads=self._threads
                )
            return self._encoders[name]

    def grids(self, photos: Sequence[Image.Image]) -> list[Grids]:
        """The photos are encoded together, when the first one's features are asked for."""
        encoded = cache(lambda name: self.encoder(name).encode_all(photos))

        def grid(place: int, name: str) -> np.ndarray:
            features = encoded(name.removesuffix(colours.SUFFIX))[place]
            if not name.endswith(colours.SUFFIX):
                return features
            return np.concatenate([features, colours.colour_grid(photos[place], *features.shape[:2])], axis=2)

        return [partial(grid, place) for place in range(len(photos))]


def image_vector_of(photo: Image.Image) -> np.ndarray:
    """SigLIP's, without loading any other model."""
    (grid,) = VisualEncoder(hub.IMAGE_ENCODER, "cpu").encode_all([photo])
    return vector_of_grid(grid)


def vector_of_grid(grid: np.ndarray) -> np.ndarray:
    patches = grid.reshape(-1, grid.shape[2])
    return pooler()(patches, np.ones((1, len(patches)), np.float32))[0]
