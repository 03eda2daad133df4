"""Photo to graph to caption."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import Caption, Detail, SceneGraph
from scenecaps.edits.merging import merged
from scenecaps.edits.neutral import make_guesses_neutral
from scenecaps.edits.original import with_original
from scenecaps.edits.work import mark_caption, own_caption, text_check
from scenecaps.language.relabelling import make_neutral
from scenecaps.models import model_folder
from scenecaps.models.captions.captioner import Captioner
from scenecaps.models.graph_models import grids_for
from scenecaps.models.limits import Limits
from scenecaps.models.parser.parser import shipped_parser
from scenecaps.perception.batches import describe_in_batches
from scenecaps.perception.choices import Choices
from scenecaps.perception.fingerprints import fingerprint_of
from scenecaps.perception.perceiver import Perceiver
from scenecaps.perception.records import Folder, photo_if_readable, predicted, unlabelled
from scenecaps.perception.review import doubts, still_open
from scenecaps.photos.pixels import Photo, PhotoSource, path_of
from scenecaps.pretrained.devices import resolve_device
from scenecaps.pretrained.encoders import Grids
from scenecaps.pretrained.quality import QualityName

MAX_OBJECTS = 500  # `relate --top` scores every ordered pair
MAX_BEAM_SIZE = 50


class Describer:
    """The loaded models. `scenecaps.load()` makes one. No method changes the graph that it is given."""

    def __init__(
        self,
        model: Folder = None,
        *,
        device: str = "auto",
        detector: Folder = None,
        narrator: Folder = None,
        beam_size: int | None = None,
        quality: QualityName = "balanced",
        neutral: bool = False,
        detail: Detail = "brief",
        words: Iterable[str] = (),
        min_score: float = 0.0,
    ) -> None:
        if beam_size is not None and not 1 <= beam_size <= MAX_BEAM_SIZE:
            raise ScenecapsError(f"the beam size is from 1 to {MAX_BEAM_SIZE}, not {beam_size}")
        self._choices, self._neutral = Choices().changed(detail, words, min_score), neutral
        if folder := None if model is None else Path(model):
            model_folder.check_folder(folder)
        device = resolve_device(device)
        self._captioner = Captioner.load(folder, device, neutral=neutral)
        limits = Limits.of(self._captioner.settings.assembly)
        self.perceiver = Perceiver(folder, device, quality, limits, detector, narrator)
        self._beam_size = beam_size or self._captioner.settings.search.beam_size
        settings = [*self.perceiver.settings, self._captioner.fingerprint, self._beam_size, neutral]
        self._fingerprint = partial(fingerprint_of, settings)

    @property
    def fingerprint(self) -> str:
        """A short code for these weights and settings, which every record has in its `model` field."""
        return self._fingerprint(self._choices)

    @property
    def vocabulary(self) -> dict[str, list[str]]:
        """The objects, predicates, attributes and setting that the captioner has learned. Others work too."""
        return self._captioner.vocabulary

    def warm_up(self) -> None:
        """Fetch, compile and load the pretrained models now, and not at the first photo."""
        self.perceiver.warm_up(self._choices.words)

    def describe(
        self,
        photo: PhotoSource,
        *,
        detail: Detail | None = None,
        words: Iterable[str] = (),
        min_score: float | None = None,
    ) -> SceneGraph:
        """Make the graph and caption of a photo: a path, a file's bytes, a PIL image or an RGB array.

        `detail` and `min_score` replace those of `scenecaps.load`, and `words` add to its own.
        A photo that cannot be read raises `ScenecapsError`.
        """
        choices = self._choices.changed(detail, words, min_score)
        return self._records([path_of(photo)], [self.perceiver.open(photo, digest=True)], choices)[0]

    def describe_all(
        self,
        photos: Iterable[PhotoSource],
        *,
        detail: Detail | None = None,
        words: Iterable[str] = (),
        min_score: float | None = None,
    ) -> Iterator[SceneGraph]:
        """Describe any number of photos, in order, and faster than `describe` would.

        A bad photo raises nothing. It gives a record whose `error` says what is wrong.
        """
        described = partial(self._records, choices=self._choices.changed(detail, words, min_score))
        opened, perceiver = partial(self.perceiver.open, digest=True), self.perceiver
        return describe_in_batches(photos, opened, described, perceiver.device, perceiver.quality)

    def check(self, photo: PhotoSource, text: str) -> SceneGraph:
        """Read the text into a graph, place that graph in the photo, and score each of its parts.

        The result's `review` lists what the photo does not bear out, and is None if everything holds.
        A bad photo, or an empty or overlong text, raises `ScenecapsError`.
        """
        sentence, opened = self.parse(text), self.perceiver.open(photo)
        graph = self.perceiver.checked(opened, text, sentence, self._choices.words)
        graph.image, graph.model = opened.info(path_of(photo)), self.fingerprint
        return graph.model_copy(update={"caption": Caption(text=text, source="person")})

    def relate(
        self,
        graph: SceneGraph,
        photo: PhotoSource | None = None,
        *,
        photos: Folder = None,
        rewrite: bool = False,
    ) -> SceneGraph:
        """Keep the graph's objects and a person's edits, and predict the rest afresh.

        The rest is the relations, attributes and setting; counts and writing stay. A box without a label
        gets one from the photo, and a caption that the graph had is written again. If a described graph has
        lost its photo, what was seen there stays, and only edited objects get new relations. Outside a
        library, emptying `relations` asks for new ones, and does not count as deleting them.

        `photo` defaults to the file that `graph.image.path` names, looked up from the folder `photos`.
        `rewrite` is as for `caption`.
        """
        old = self._checked_copy(graph)
        fresh, grids = predicted(self.perceiver, old, photo, photos, self._choices)
        related = merged(old, fresh, same_objects=True)
        if not related.caption:
            return related.model_copy(update={"review": still_open(related)})
        # A caption that the record had must not outlive the graph that it was written from.
        return self._captioned([related], [grids], self._choices.changed(related.caption.detail), rewrite)[0]

    def parse(self, text: str) -> SceneGraph:
        """Read one or more English sentences into a graph, which has no scores and no boxes."""
        return shipped_parser().parse(text)

    def caption(
        self, graph: SceneGraph, *, photos: Folder = None, detail: Detail | None = None, rewrite: bool = False
    ) -> SceneGraph:
        """Return a copy of the graph with a new caption, written from the graph alone.

        `detail` is "brief" or "full". A caption that a person wrote stays, unless `rewrite`.
        Only a model trained with SG2Caps's global feature reads the photo too; `photos` is then as for
        `relate`.
        """
        return self.caption_all([graph], photos=photos, detail=detail, rewrite=rewrite)[0]

    def caption_all(
        self,
        graphs: Sequence[SceneGraph],
        *,
        photos: Folder = None,
        detail: Detail | None = None,
        rewrite: bool = False,
    ) -> list[SceneGraph]:
        """Caption many graphs at once, which is faster than `caption` and gives the same captions."""
        grids = (self._caption_grids(graph, photos) for graph in graphs)
        return self._captioned(graphs, grids, self._choices.changed(detail), rewrite)

    def _records(
        self, paths: Sequence[str | None], photos: Sequence[Photo], choices: Choices
    ) -> list[SceneGraph]:
        return list(map(with_original, self._described(paths, photos, choices)))

    def _described(
        self, paths: Sequence[str | None], photos: Sequence[Photo], choices: Choices
    ) -> list[SceneGraph]:
        graphs = self.perceiver.graphs(photos, choices)
        for graph, path, photo in zip(graphs, paths, photos, strict=True):
            graph.image = photo.info(path)
        captioned = self._captioned(
            graphs, self.perceiver.networks.grids([one.image for one in photos]), choices
        )
        return [graph.model_copy(update={"review": doubts(graph) or None}) for graph in captioned]

    def _checked_copy(self, graph: SceneGraph) -> SceneGraph:
        copy = SceneGraph.from_record(graph)  # a program may have edited it since it was made
        if len(copy.objects) > MAX_OBJECTS:
            raise ScenecapsError(
                f"the graph has {len(copy.objects):,} objects, and the limit is {MAX_OBJECTS}"
            )
        mark_caption(copy)
        if self._neutral:
            (make_guesses_neutral if copy.image and copy.image.digest else make_neutral)(copy)
        copy.model = self.fingerprint
        return copy

    def _captioned(
        self,
        graphs: Sequence[SceneGraph],
        photos: Iterable[Grids | None],
        choices: Choices,
        rewrite: bool = False,
    ) -> list[SceneGraph]:
        copies = [self._checked_copy(graph) for graph in graphs]
        if item := next(filter(None, map(unlabelled, copies)), None):
            raise ScenecapsError(f"object {item.id} has no label; `relate` gives it one from the photo")
        told = [graph.model_copy(deep=True) for graph in copies] if self._neutral else copies
        for graph in told if self._neutral else ():
            make_neutral(graph)  # a person's words stay in the graph, and out of the caption
        captions = self._captioner.captions(
            told, grids_for(self._captioner, photos), self._beam_size, choices.detail
        )
        for graph, caption in zip(copies, captions, strict=True):
            graph.model = self._fingerprint(choices)
            if rewrite or own_caption(graph) is None:
                fields = graph.caption.model_extra if graph.caption else None
                graph.caption = caption.model_copy(
                    update={"check": text_check(caption.text), **(fields or {})}
                )
            graph.review = still_open(graph)
        return copies

    def _caption_grids(self, graph: SceneGraph, folder: Folder) -> Grids | None:
        photo = (
            photo_if_readable(self.perceiver, graph, folder) if self._captioner.settings.visual_size else None
        )
        return self.perceiver.networks.grids([photo.image])[0] if photo else None
