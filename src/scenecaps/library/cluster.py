"""`describe` on Ray Data. Every worker needs scenecaps, and the photos and the model at the same paths."""

import json
import logging
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch

from scenecaps.core.errors import ModelError, ScenecapsError, explain
from scenecaps.core.graph import SceneGraph
from scenecaps.pipeline import Describer

LOCAL = "local"
PHOTOS_A_TASK = 8  # what a lost worker costs
MAX_BLOCKS = 20_000


class _Worker:
    """Paths and records travel as JSON, since Arrow cannot hold a file name that is not UTF-8."""

    def __init__(self, options: Mapping[str, Any], folder: str) -> None:
        torch.set_num_threads(1)  # a worker has one core
        self._options, self._folder = options, folder
        self._describer: Describer | None = None

    def __call__(self, batch: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
        try:
            if self._describer is None:
                os.chdir(self._folder)  # relative paths then mean what they did, and stay as they were given
                self._describer = Describer(**self._options)
            graphs = self._describer.describe_all(map(json.loads, batch["item"]))
            return {"record": [graph.to_json() for graph in graphs]}
        except (ScenecapsError, OSError) as error:
            place = f"{error.filename}: " if isinstance(error, OSError) else ""
            return {"record": [json.dumps(place + explain(error))]}


def describe_on_ray(
    address: str, options: Mapping[str, Any], describer: Describer, paths: Sequence[str]
) -> Iterator[SceneGraph]:
    """The records of `describer.describe_all(paths)`. `options` are those that made `describer`."""
    ray = _connect(address)
    try:
        resources = ray.cluster_resources()
        on_gpu = options["device"] != "cpu" and resources.get("GPU", 0) >= 1
        if address == LOCAL and not on_gpu:
            describer.warm_up()  # or every worker would download and compile the same files
        blocks = min(math.ceil(len(paths) / PHOTOS_A_TASK), MAX_BLOCKS)
        workers = max(min(int(resources.get("GPU" if on_gpu else "CPU", 1)), blocks), 1)
        described = ray.data.from_items(list(map(json.dumps, paths)), override_num_blocks=blocks).map_batches(
            _Worker,
            fn_constructor_args=(options, os.getcwd()),  # noqa: PTH109
            batch_size=None,
            compute=ray.data.ActorPoolStrategy(min_size=1, max_size=workers, initial_size=workers),
            num_cpus=1,
            num_gpus=int(on_gpu),
            max_restarts=-1,
            max_task_retries=3,
        )
        # Prefetching would hold a finished task's records back until the next task ends.
        batches = described.iter_batches(batch_size=None, prefetch_batches=0)
        for record in (json.loads(line) for batch in batches for line in batch["record"]):
            if isinstance(record, str):
                raise ModelError(f"on a Ray worker: {record}")
            graph = SceneGraph.from_record(record)
            if graph.model not in (None, describer.fingerprint):
                raise ModelError("a Ray worker has another model or release of scenecaps than this machine")
            yield graph
    except ray.exceptions.RayError as error:
        raise ScenecapsError(f"Ray at {address}: {explain(getattr(error, 'cause', error))}") from error
    finally:
        ray.shutdown()


def _connect(address: str) -> Any:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if address == LOCAL:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on any system, this binds Ray to loopback
    import ray

    local = {"include_dashboard": False, "object_store_memory": 200_000_000} if address == LOCAL else {}
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **local)
    except (OSError, RuntimeError, ValueError) as error:
        raise ScenecapsError(f"Ray at {address}: {explain(error)}") from error
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    context.execution_options.preserve_order = True
    return ray
