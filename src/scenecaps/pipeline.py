"""Photo to graph to caption."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from scenecaps.core.graph import Detail, ImageInfo, SceneGraph, SceneObject, drop_unsure, without_guesses
from scenecaps.models.choices import Choices
from scenecaps.models.loaded import Folder, LoadedModels
from scenecaps.models.relations.settings import Task
from scenecaps.models.review import doubts, still_open
from scenecaps.perception.batches import describe_in_batches
from scenecaps.perception.devices import one_blas_thread
from scenecaps.perception.people import add_traits
from scenecaps.perception.photos import Photo, PhotoSource, open_photo, path_of
from scenecaps.perception.surroundings import check_setting
from scenecaps.perception.tagger import name_objects


class Describer(LoadedModels):
    """The loaded models. `scenecaps.load()` makes one. No method changes the graph that it is given."""

    def describe(
        self,
        photo: PhotoSource,
        *,
        detail: Detail | None = None,
        words: Iterable[str] = (),
        min_score: float | None = None,
    ) -> SceneGraph:
        """The graph and caption of a path, a file's bytes, a PIL image or an RGB array.

        `detail` and `min_score` replace those of `scenecaps.load`, and `words` add to its own.
        """
        choices = self._choices.changed(detail, words, min_score)
        return self._described([path_of(photo)], [self._open(photo)], choices)[0]

    def describe_all(
        self,
        photos: Iterable[PhotoSource],
        *,
        detail: Detail | None = None,
        words: Iterable[str] = (),
        min_score: float | None = None,
    ) -> Iterator[SceneGraph]:
        """`describe` for any number of photos, in order and faster. A bad photo gives an error record."""
        described = partial(self._described, choices=self._choices.changed(detail, words, min_score))
        return describe_in_batches(photos, self._open, described, self._device, self._quality)

    def _open(self, photo: PhotoSource) -> Photo:
        return open_photo(photo, self._short_side, digest=True)

    @one_blas_thread
    def _described(
        self, paths: Sequence[str | None], photos: Sequence[Photo], choices: Choices
    ) -> list[SceneGraph]:
        grids = self._eyes.grids([photo.image for photo in photos])
        seen = self._seen(photos, grids, choices.words)
        graphs = []
        for path, photo, (sight, (sure, unsure)) in zip(paths, photos, seen, strict=True):
            image = ImageInfo(path=path, width=photo.size[0], height=photo.size[1], digest=photo.digest)
            graphs.append(graph := SceneGraph(image=image, objects=sure, image_vector=sight.packed()))
            name_objects(graph, unsure, sight, rescore=self._rescores)
            drop_unsure(graph, choices.min_score)
        self._models.add_predictions(graphs, grids, rename=True)
        for graph, photo, (sight, _) in zip(graphs, photos, seen, strict=True):
            check_setting(graph, sight.whole)
            add_traits(graph, sight)
            drop_unsure(graph, choices.min_score)
            if photo.image.getcolors(maxcolors=1):  # a blank picture looks like the sky
                graph.objects, graph.relations, graph.setting, graph.kind = [], [], [], None
        captioned = self._captioned(graphs, grids, choices)
        return [graph.model_copy(update={"review": doubts(graph) or None}) for graph in captioned]

    def relate(
        self,
        graph: SceneGraph,
        photo: PhotoSource | None = None,
        *,
        photos: Folder = None,
        rewrite: bool = False,
        top: int | None = None,
        all_predicates: bool = False,
        all_interactions: bool = False,
        task: Task | None = None,
        detections: Sequence[SceneObject] | None = None,
    ) -> SceneGraph:
        """Keep the graph's objects and whatever has no score, and predict the rest afresh.

        `photo` defaults to the file that `graph.image.path` names, looked up from the folder `photos`.
        `rewrite` is as for `caption`.
        The others are for benchmarks: see `scenecaps.evaluation.predictions.Switches`.
        """
        if top is not None or all_predicates or all_interactions or task or detections is not None:
            from scenecaps.evaluation.predictions import Switches, benchmark_record

            switches = Switches(top, all_predicates, all_interactions, task, detections)
            return benchmark_record(self, graph, photo, photos, switches)
        related = without_guesses(self._checked_copy(graph))
        with one_blas_thread:
            grids = self._labelled(related, self._photo(related, photo, photos))
            self._models.add_predictions([related], [grids])
        if not related.caption:
            return related.model_copy(update={"review": still_open(related)})
        # A caption that the record had must not outlive the graph that it was written from.
        return self._captioned([related], [grids], self._choices.changed(related.caption.detail), rewrite)[0]

    def caption(
        self, graph: SceneGraph, *, photos: Folder = None, detail: Detail | None = None, rewrite: bool = False
    ) -> SceneGraph:
        """The graph with a new caption, written from the graph alone.

        `detail` is "brief" or "full". A caption that a person wrote stays, unless `rewrite`.
        Only a model with the global feature reads the photo too; `photos` is then as for `relate`.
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
        """`caption` for a batch, which is faster and gives the same captions."""
        grids = (self._caption_grids(graph, photos) for graph in graphs)
        return self._captioned(graphs, grids, self._choices.changed(detail), rewrite)
