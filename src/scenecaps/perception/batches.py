"""Many photos at once: in threads on a CPU, in batches on a GPU."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from scenecaps.core.errors import NarratorError, ScenecapsError
from scenecaps.core.graph import ImageInfo, SceneGraph
from scenecaps.core.threads import batched, map_ahead
from scenecaps.photos.pixels import Photo, PhotoSource, path_of
from scenecaps.pretrained.devices import Device, cpu_threads, is_cpu
from scenecaps.pretrained.quality import Quality

MAX_THREADS = 4  # more photos at once gain nothing, since Python runs one thread at a time
GPU_BATCH = 32


def describe_in_batches(
    sources: Iterable[PhotoSource],
    open_one: Callable[[PhotoSource], Photo],
    describe: Callable[[Sequence[str | None], Sequence[Photo]], list[SceneGraph]],
    device: Device,
    quality: Quality,
) -> Iterator[SceneGraph]:
    """A record for each source, in order. One that cannot be opened or narrated gives an error record."""

    def attempt(source: PhotoSource) -> Photo | SceneGraph:
        try:
            return open_one(source)
        except ScenecapsError as error:
            return SceneGraph(image=ImageInfo(path=path_of(source)), objects=[], error=str(error))

    def narrated(paths: Sequence[str | None], photos: Sequence[Photo]) -> list[SceneGraph]:
        try:
            return describe(paths, photos)
        except NarratorError as error:
            if photos[1:]:
                return [narrated([path], [photo])[0] for path, photo in zip(paths, photos, strict=True)]
            cause = f"{paths[0] or 'the photo'}: {error}"
            return [SceneGraph(image=ImageInfo(path=paths[0]), objects=[], error=cause)]

    def described_or_failed(batch: Sequence[PhotoSource]) -> list[SceneGraph]:
        opened = list(map_ahead(attempt, batch, MAX_THREADS) if batch[1:] else map(attempt, batch))
        photos = [one for one in opened if isinstance(one, Photo)]
        paths = [path_of(path) for path, one in zip(batch, opened, strict=True) if isinstance(one, Photo)]
        described = iter(narrated(paths, photos) if photos else [])
        return [next(described) if isinstance(one, Photo) else one for one in opened]

    if not is_cpu(device):
        batch_size, threads = GPU_BATCH, 2
    else:
        batch_size, threads = 1, min(cpu_threads(), MAX_THREADS) if quality.rounded else 1
    for graphs in map_ahead(described_or_failed, batched(sources, batch_size), threads):
        yield from graphs
