"""A record that exists, and its photo: `relate`, and the benchmarks' predictions."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import ImageInfo, SceneGraph, SceneObject
from scenecaps.edits.merging import with_relations_of_edits
from scenecaps.edits.work import without_guesses
from scenecaps.models.graph_models import GraphModels, grids_for
from scenecaps.models.taught.graphs import add_taught
from scenecaps.perception.choices import Choices
from scenecaps.perception.perceiver import Perceiver
from scenecaps.perception.relating import add_seen
from scenecaps.photos.identity import Picture, as_described
from scenecaps.photos.pixels import Photo, PhotoSource, find_photo, path_of
from scenecaps.pretrained.devices import one_blas_thread
from scenecaps.pretrained.encoders import Grids

logger = logging.getLogger(__name__)

NO_PHOTO = "%s; going on without the photo"
Folder = str | PathLike[str] | None


@one_blas_thread
def predicted(
    perceiver: Perceiver, old: SceneGraph, source: PhotoSource | None, folder: Folder, choices: Choices
) -> tuple[SceneGraph, Grids | None]:
    """The record's objects and a person's parts, with the rest afresh; and the photo's features."""
    fresh, models = without_guesses(old), perceiver.models
    photo = photo_for(perceiver, fresh, source, folder)
    grids = labelled(perceiver, fresh, photo)
    if not old.image_vector:  # its objects are not ours, so only the models that take any boxes have a say
        models.add_predictions([fresh], [grids])
        add_taught(models.taught, fresh, grids)
        return fresh, grids
    if not (photo and grids and _shows(old, photo, perceiver.sight(grids, ()).packed())):
        models.add_predictions([fresh], [None])
        return with_relations_of_edits(old, fresh), None  # what was seen is worth more than a blind guess
    guessed = fresh.model_copy(deep=True)
    if unseen := add_seen(fresh, perceiver.graphs([photo], choices)[0]):
        models.add_predictions([guessed], [grids])
        add_taught(models.taught, guessed, grids)
        fresh.relations += [
            one for one in guessed.relations if unseen & {one.subject, one.object} and one.score
        ]
        for item, other in zip(fresh.objects, guessed.objects, strict=True):
            item.attributes = other.attributes if item.id in unseen else item.attributes
    return fresh, grids


def _shows(graph: SceneGraph, photo: Photo, vector: str) -> bool:
    if Picture.of(graph).is_alike(
        Picture.of(SceneGraph(image=photo.info(None), objects=[], image_vector=vector))
    ):
        return True
    name = (graph.image and graph.image.path) or "the photo"
    logger.warning("%s: is not the picture of its record; going on without the photo", name)
    return False


def labelled(perceiver: Perceiver, graph: SceneGraph, photo: Photo | None) -> Grids | None:
    """The photo's features. The graph gets the size and the labels that it lacks."""
    if photo is None:
        return None
    if graph.size is None:
        size = {"width": photo.size[0], "height": photo.size[1]}
        graph.image = (graph.image or ImageInfo()).model_copy(update=size)
    grids = perceiver.networks.grids([photo.image])[0]
    if unlabelled(graph) and (grid := grids_for(perceiver.relations, [grids])[0]) is not None:
        perceiver.relations.label_boxes(graph, grid)
    return grids


def photo_for(
    perceiver: Perceiver,
    graph: SceneGraph,
    given: PhotoSource | None,
    folder: Folder,
    need: str | None = None,
    only_relations: bool = False,
) -> Photo | None:
    """Relations can do without the photo. Labelling boxes cannot, nor what `need` names."""
    if item := unlabelled(graph):
        if not perceiver.relations.settings.classes:
            raise ScenecapsError(
                f'object {item.id} has no label, and this model was not trained with task = "sgcls"'
            )
        need = f"object {item.id} has no label, and labelling it needs the photo"
    if given is not None:
        photo = perceiver.open(given)
        return as_described(photo, graph) if path_of(given) or isinstance(given, bytes) else photo
    if not need:
        models = GraphModels(perceiver.relations) if only_relations else perceiver.models
        enough = 2 if only_relations else 1  # boxes; an attribute or an action needs only one
        boxes = sum(item.box is not None for item in graph.objects)
        wanted = (boxes and graph.size is None) or (models.visual_encoders and boxes >= enough)
        wanted = wanted or perceiver.models.taught.reads_photos
        is_checked = graph.image_vector and not only_relations
        return photo_if_readable(perceiver, graph, folder) if wanted or is_checked else None
    if not (graph.image and graph.image.path):
        raise ScenecapsError(f"{need}, but the record has no image.path")
    try:
        return _open_named(perceiver, graph, folder)
    except ScenecapsError as error:
        raise ScenecapsError(f"{need}: {error}") from error


def photo_if_readable(perceiver: Perceiver, graph: SceneGraph, folder: Folder) -> Photo | None:
    try:
        return _open_named(perceiver, graph, folder) if graph.image and graph.image.path else None
    except ScenecapsError as error:
        logger.warning(NO_PHOTO, error)
        return None


@contextmanager
def one_warning_of_missing_photos() -> Iterator[None]:
    """A data set's records often come without their photos."""
    causes: list[str] = []

    def is_other(record: logging.LogRecord) -> bool:
        causes.extend(
            [str(record.args[0])] if record.msg == NO_PHOTO and isinstance(record.args, tuple) else []
        )
        return record.msg != NO_PHOTO

    logger.addFilter(is_other)
    try:
        yield
    finally:
        logger.removeFilter(is_other)
        if count := len(set(causes)):
            more = f", and without {count - 1:,} more that cannot be read; --photos says where paths start"
            logger.warning(NO_PHOTO + more * (count > 1), causes[0])


def _open_named(perceiver: Perceiver, graph: SceneGraph, folder: Folder) -> Photo:
    assert graph.image and graph.image.path
    return as_described(perceiver.open(find_photo(graph.image.path, Path(folder) if folder else None)), graph)


def unlabelled(graph: SceneGraph) -> SceneObject | None:
    return next((item for item in graph.objects if item.label is None), None)
