"""A photo's objects and visual features, from models that load when they are first needed."""

import threading
from collections.abc import Sequence
from functools import cache, lru_cache, partial

import numpy as np
from PIL import Image

from scenecaps.perception import colours, hub
from scenecaps.perception.detector import Detector, load_detector
from scenecaps.perception.devices import Device, cpu_threads
from scenecaps.perception.features import Grids, VisualEncoder
from scenecaps.perception.quality import Quality
from scenecaps.perception.siglip import pooler
from scenecaps.perception.words import Words


class Eyes:
    """Safe to share between threads."""

    def __init__(self, detector: str, others: Sequence[str], device: Device, quality: Quality) -> None:
        """`others` names the further pretrained models that are fetched with the detector."""
        self._names, self._device, self._quality = (detector, *others), device, quality
        self._detector: Detector | None = None
        self._words = lru_cache(maxsize=4)(Words)  # by the user's own among them
        self._encoders: dict[str, VisualEncoder] = {}
        self._loading = threading.Lock()
        # Two networks side by side use the cores better than one after the other.
        self._threads = max(cpu_threads() // 2, 1) if quality.rounded else None

    @property
    def detector(self) -> Detector:
        with self._loading:
            if self._detector is None:
                if hub.cached_folder(self._names[0]) is None:
                    hub.download(*self._names)  # all at once, so that no later run needs the network
                self._detector = load_detector(self._names[0], self._device, self._quality, self._threads)
            return self._detector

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
