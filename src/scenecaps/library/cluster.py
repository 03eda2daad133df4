"""`describe` on Ray Data. Every worker needs scenecaps, and the photos and the model at the same paths."""

import json
import logging
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from scenecaps.core.errors import ModelError, ScenecapsError, explain
from scenecaps.core.graph import SceneGraph
from scenecaps.pipeline import Describer

LOCAL, CLIENT = "local", "ray://"
PHOTOS_A_TASK = 8  # what a lost worker costs
MAX_BLOCKS = 20_000
_ON_THE_HEAD = {"node:__internal_head__": 0.001}  # any other node may be lost


class _Worker:
    """Paths and records travel as JSON, since Arrow cannot hold a file name that is not UTF-8."""

    def __init__(self, options: Mapping[str, Any], folder: str) -> None:
        os.environ["OMP_NUM_THREADS"] = "1"  # a worker has one core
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
        if address == LOCAL and not _is_on_gpu(options):
            describer.warm_up()  # or every worker would download and compile the same files
        job = options, os.getcwd(), paths  # noqa: PTH109
        if address.startswith(CLIENT):
            driver = ray.remote(num_cpus=0, resources=_ON_THE_HEAD)(_Driver).remote(*job)
            batches = iter(lambda: ray.get(driver.next_batch.remote()), None)
        else:
            batches = iter(_Driver(*job).next_batch, None)
        for record in (json.loads(line) for batch in batches for line in batch):
            if isinstance(record, str):
                raise ModelError(f"on a Ray worker: {record}")
            graph = SceneGraph.from_record(record)
            if graph.model not in (None, describer.fingerprint):
                raise ModelError("a Ray worker has another model or release of scenecaps than this machine")
            yield graph
    except (ray.exceptions.RayError, ConnectionError) as error:
        raise ScenecapsError(f"Ray at {address}: {explain(getattr(error, 'cause', error))}") from error
    finally:
        ray.shutdown()


class _Driver:
    """Ray Data runs only on a node, so for a machine that is none this is an actor in the cluster."""

    def __init__(self, options: Mapping[str, Any], folder: str, paths: Sequence[str]) -> None:
        import ray.data

        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.print_on_execution_start = False
        context.execution_options.preserve_order = True
        on_gpu, blocks = _is_on_gpu(options), min(math.ceil(len(paths) / PHOTOS_A_TASK), MAX_BLOCKS)
        workers = max(min(int(ray.cluster_resources().get("GPU" if on_gpu else "CPU", 1)), blocks), 1)
        described = ray.data.from_items(list(map(json.dumps, paths)), override_num_blocks=blocks).map_batches(
            _Worker,
            fn_constructor_args=(options, folder),
            batch_size=None,
            compute=ray.data.ActorPoolStrategy(min_size=1, max_size=workers, initial_size=workers),
            num_cpus=1,
            num_gpus=int(on_gpu),
        )
        # Prefetching would hold a finished task's records back until the next task ends.
        self._batches = iter(described.iter_batches(batch_size=None, prefetch_batches=0))

    def next_batch(self) -> list[str] | None:
        batch = next(self._batches, None)
        return None if batch is None else list(map(str, batch["record"]))


def _is_on_gpu(options: Mapping[str, Any]) -> bool:
    import ray

    return options["device"] != "cpu" and ray.cluster_resources().get("GPU", 0) >= 1


def _connect(address: str) -> Any:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if address == LOCAL:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on any system, this binds Ray to loopback
    import ray

    local = {"include_dashboard": False, "object_store_memory": 200_000_000} if address == LOCAL else {}
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **local)
    except (OSError, RuntimeError, ValueError, ImportError) as error:
        host, is_direct = address.rpartition(":")[0], ":" in address and not address.startswith(CLIENT)
        advice = f"; from a machine that is no node of it, use --ray {CLIENT}{host}:10001" * is_direct
        raise ScenecapsError(f"Ray at {address}: {explain(error)}{advice}") from error
    return ray
