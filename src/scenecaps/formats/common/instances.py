"""COCO's objects, for the data sets that label its images and leave the boxes to it."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import SceneGraph
from scenecaps.formats.coco import read_coco
from scenecaps.formats.coco_lines import BoxLines
from scenecaps.formats.common.tally import Tally


class InstanceFile:
    """A COCO instances file, `boxes.jsonl`, or a folder of `instances_*.json` files."""

    def __init__(self, path: Path) -> None:
        self.path = path
        files = sorted(path.glob("instances_*.json*")) if path.is_dir() else [path]
        if not files:
            raise ScenecapsError(f"{path}: holds no instances_*.json")
        self.graphs: Mapping[str, SceneGraph]
        if ".jsonl" in path.suffixes:
            self.graphs = BoxLines(path)
        else:
            graphs = (graph for file in files for graph in read_coco(file))
            self.graphs = {graph.image.id: graph for graph in graphs if graph.image and graph.image.id}

    def with_objects(self, graphs: Iterable[SceneGraph]) -> Iterator[SceneGraph]:
        """The graphs with the objects and size that this file has for their ids."""
        tally = Tally(self.path)
        for graph in graphs:
            known = self.graphs.get(graph.image.id or "") if graph.image else None
            tally.count("images that it lacks, which get no objects", known is None)
            if known and known.image and graph.image:
                graph.objects = known.objects
                graph.image.width, graph.image.height = known.image.width, known.image.height
            yield graph
        tally.report()


def read_coco_with_objects(path: Path, instances: Path | None = None) -> Iterator[SceneGraph]:
    """COCO keeps its captions and its objects in two files."""
    return InstanceFile(instances).with_objects(read_coco(path)) if instances else read_coco(path)
