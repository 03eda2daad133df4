"""Photo to graph: observe, hear the witnesses, score, select."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import compress
from pathlib import Path

import numpy as np

from scenecaps.core import box_vectors
from scenecaps.core.boxes import fractions
from scenecaps.core.errors import ModelError, NarratorError, ScenecapsError
from scenecaps.core.graph import SceneGraph, SceneObject, drop_unsure
from scenecaps.core.threads import HeadCount
from scenecaps.models.graph_models import GraphModels
from scenecaps.models.limits import USUAL, Limits
from scenecaps.models.model_folder import has_part
from scenecaps.perception import turns
from scenecaps.perception.assembly import graph_of
from scenecaps.perception.blankness import shows_nothing
from scenecaps.perception.checking import checked
from scenecaps.perception.choices import Choices
from scenecaps.perception.claims import Witness
from scenecaps.perception.hearing import Panel, hear
from scenecaps.perception.networks import Networks, vector_of_grid
from scenecaps.perception.observation import Observation
from scenecaps.perception.scoring import score, shipped_scorer
from scenecaps.perception.selection import select
from scenecaps.perception.witnesses import taught
from scenecaps.perception.witnesses.narrator import Reading
from scenecaps.perception.witnesses.quotes import with_quotes
from scenecaps.perception.witnesses.reader import read_writing
from scenecaps.perception.witnesses.sentences import in_a_photos_words
from scenecaps.perception.witnesses.sight import Sight
from scenecaps.perception.witnesses.tagger import holds_no_things, kind_of
from scenecaps.perception.witnesses.words import is_predicate
from scenecaps.photos.pixels import Photo, PhotoSource, open_photo
from scenecaps.pretrained import hub
from scenecaps.pretrained.devices import cpu_threads, one_blas_thread
from scenecaps.pretrained.encoders import Grids
from scenecaps.pretrained.narration import Sentence
from scenecaps.pretrained.narrators import shown_name
from scenecaps.pretrained.quality import QUALITIES, QualityName
from scenecaps.pretrained.siglip import pooler

UNSURE_SCORE = 0.005  # such a box may still be that of a thing for which the detector has no class
_TRAINED: tuple[Witness, ...] = ("relations", "interactions", "attributes")


class Perceiver:
    def __init__(
        self,
        folder: Path | None,
        device: str,
        quality: QualityName,
        limits: Limits,
        detector: str | os.PathLike[str] | None = None,
        narrator: str | os.PathLike[str] | None = None,
    ) -> None:
        if quality not in QUALITIES:
            raise ScenecapsError(f"the quality is one of {', '.join(QUALITIES)}, not {quality!r}")
        self.device, self.quality = device, QUALITIES[quality]
        detector, narrator = os.fspath(detector or hub.DETECTOR), _narrator_name(narrator, quality)
        self._is_detr, self._at_work = detector == hub.DETECTOR, HeadCount()
        # Another detector chooses its own input size.
        self._short_side = (self.quality if self._is_detr else QUALITIES["best"]).short_side
        self.models = GraphModels.load(folder, self.device, limits=limits)
        assert self.models.relations
        self.relations = self.models.relations
        self._encoders = sorted({*self.models.pretrained, hub.IMAGE_ENCODER})
        others = [*self._encoders, self.relations.settings.network.label_encoder, hub.LABEL_ENCODER]
        self.networks = Networks(detector, narrator, [*dict.fromkeys(others)], self.device, self.quality)
        self._own = [part for part in _TRAINED if folder and has_part(folder, part)]
        self.settings = [*self.models.fingerprints, detector, narrator and shown_name(narrator), quality]
        self.settings += ["no text reader"] * (not self.networks.has_reader)

    def warm_up(self, words: tuple[str, ...]) -> None:
        _ = self.networks.detector, self.networks.narrator, self.networks.words(words), pooler()
        _ = list(map(self.networks.encoder, self._encoders))

    def open(self, source: PhotoSource, *, digest: bool = False) -> Photo:
        return open_photo(source, self._short_side, digest=digest)

    @one_blas_thread
    def graphs(self, photos: Sequence[Photo], choices: Choices) -> list[SceneGraph]:
        graphs = []
        for photo, seen in zip(photos, self.observations(photos, choices.words), strict=True):
            is_shown = not shows_nothing(photo.image)
            graphs.append(graph := self.graph(seen) if is_shown else SceneGraph(objects=[]))
            if is_shown and (reason := turns.REASONS[self._quarters(photo, seen)]):
                graph.review = [reason]
            graph.image_vector = seen.sight.packed()
            drop_unsure(graph, choices.min_score)
            if corners := [fractions(item.box, photo.size) for item in graph.objects if item.box]:
                graph.box_vectors = box_vectors.packed(corners, seen.sight.vectors(corners))
        return graphs

    def graph(self, seen: Observation) -> SceneGraph:
        with _narrating():
            claims, readings = hear(self.panel, seen)
        score(claims, shipped_scorer())
        selection = select(claims, readings, seen.kind.label if seen.kind else None)
        if taught.propose(self.models.taught, claims, selection.names, seen):
            selection = select(claims, readings)
        graph = graph_of(selection, claims, with_quotes(seen.writing, readings))
        return graph.model_copy(update={"kind": seen.kind})

    @one_blas_thread
    def checked(self, photo: Photo, text: str, sentence: SceneGraph, words: tuple[str, ...]) -> SceneGraph:
        (seen,) = self.observations([photo], words)
        with _narrating():
            weighed = seen.narration.weigh(text) if seen.narration else Sentence(text)
            claims, _ = hear(
                self.panel, seen, reading := Reading(weighed, in_a_photos_words(sentence), is_given=True)
            )
        score(claims, shipped_scorer())
        return checked(sentence, reading, claims, seen.writing)

    @property
    def panel(self) -> Panel:
        """The scorer is fitted to the default detector's boxes, as the shipped captioner asks for them."""
        least = self.models.limits.min_object_score
        if self._is_detr and least == USUAL.min_object_score:
            return Panel(self.models, self._own)
        return Panel(self.models, self._own, min(least, self.networks.detector.sure_score))

    def observations(self, photos: Sequence[Photo], words: tuple[str, ...] = ()) -> Iterator[Observation]:
        """For a lone photo, the detector and the encoder run side by side. Among others that is slower."""
        _ = self.networks.detector  # it fetches all the models
        grids = self.networks.grids([photo.image for photo in photos])
        with self._at_work as workers, ThreadPoolExecutor(1) as beside:
            has_cores = workers == 1 and cpu_threads() > 1 and self.quality.rounded
            early = beside.submit(self._detections, photos) if has_cores else None
            sights = [self.sight(grid, words) for grid in grids]
            kinds = [kind_of(sight.whole) for sight in sights]
            # Another detector may be one for documents.
            wanted = [not (self._is_detr and holds_no_things(kind)) for kind in kinds]
            found = iter(
                compress(early.result(), wanted) if early else self._detections([*compress(photos, wanted)])
            )
        narrator, predicates = self.networks.narrator, list(filter(is_predicate, words))
        for photo, grid, sight, kind, has_things in zip(photos, grids, sights, kinds, wanted, strict=True):
            is_shown = not shows_nothing(photo.image)
            with _narrating():
                narration = (
                    narrator.look(photo.image)
                    if narrator and is_shown and not holds_no_things(kind)
                    else None
                )
                sentences = narration.sentences() if narration else []
            reader = self.networks.reader if is_shown and (self.quality.reads_all or kind) else None
            writing = read_writing(reader, photo.image, photo.size, photo.larger) if reader else []
            detections = next(found) if has_things else []
            yield Observation(
                photo.size, grid, sight, kind, detections, narration, sentences, writing, predicates
            )

    def sight(self, grids: Grids, words: tuple[str, ...]) -> Sight:
        return Sight(grids(hub.IMAGE_ENCODER), self.networks.words(words))

    def _quarters(self, photo: Photo, seen: Observation) -> int:
        def vector_after(quarters: int) -> np.ndarray:
            image = turns.quarter_turned(photo.image, quarters)
            grids = self.networks.grids([image])[0] if quarters else seen.grids
            return vector_of_grid(grids(hub.IMAGE_ENCODER))

        return turns.quarters_of(vector_after)

    def _detections(self, photos: Sequence[Photo]) -> list[list[SceneObject]]:
        return self.networks.detector.detect(photos, min(self.models.limits.min_object_score, UNSURE_SCORE))


def _narrator_name(given: str | os.PathLike[str] | None, quality: QualityName) -> str | None:
    usual = os.environ.get("SCENECAPS_NARRATOR") or hub.NARRATOR
    name = os.fspath(given or ("none" if quality == "fast" else usual))
    return None if name.lower() == "none" else name


@contextmanager
def _narrating() -> Iterator[None]:
    """A narrator that has loaded and then fails spoils one photo, and no more."""
    try:
        yield
    except ModelError as error:
        raise NarratorError(str(error)) from error
