import json
import random
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from toy_world import BRIEF, CAPTIONS, COMMON, RELATIONS, record

import scenecaps
from scenecaps import SceneGraph
from scenecaps.evaluation.predictions import Switches, benchmark_record
from scenecaps.formats.common.files import read_lines
from scenecaps.models.model_folder import PARTS
from scenecaps.training import checkpoints
from scenecaps.training.data import read_source
from scenecaps.training.datasets.needs import missing_for
from scenecaps.training.loop import rate_factor
from scenecaps.training.recipe import Schedule, Source, read_recipe

RECIPES = Path(__file__).parents[2] / "recipes"


def test_both_parts_learn_new_words(train):
    assert (train(RELATIONS).status, train(CAPTIONS).status) == (0, 0)
    describer, rng = scenecaps.load("model"), random.Random(1)
    for truth in (record(rng) for _ in range(10)):
        graph = benchmark_record(
            describer, SceneGraph.from_record(truth | {"relations": []}), Switches(top=1)
        )
        assert (
            graph.relations[0].model_dump(include={"subject", "predicate", "object"}) == truth["relations"][0]
        )
        assert describer.caption(graph).caption.text == truth["references"][0]


@pytest.mark.parametrize(
    ("recipe", "part"), [(RELATIONS, "relations"), (CAPTIONS, "captions")], ids=["relations", "captions"]
)
def test_a_resumed_run_equals_an_unbroken_one(train, monkeypatch, recipe, part):
    recipe = recipe.replace("epochs = 12", "epochs = 4, checkpoint_steps = 2")
    train(recipe, "unbroken")
    save = checkpoints.Checkpoint.save

    def save_then_stop(self, network, optimizer, step):
        save(self, network, optimizer, step)
        if step == 8:  # in the middle of the second epoch
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(checkpoints.Checkpoint, "save", save_then_stop)
        assert train(recipe).status != 0
    assert "Resuming after step 8" in train(recipe).err
    resumed, unbroken = (load_file(f"{out}/checkpoints/{part}.safetensors") for out in ("model", "unbroken"))
    assert all(resumed[name].equal(tensor) for name, tensor in unbroken.items())


START = """
import torch.distributed
from scenecaps.cli.app import main
from scenecaps.training import export

def join(*arguments, join=torch.distributed.init_process_group, timeout, **options):
    print("waits for days" * (timeout.days > 1))
    join(*arguments, timeout=timeout, **options)

torch.distributed.init_process_group, export.export_part = join, lambda folder, part: None
main()
"""


def test_two_processes_give_the_gradient_of_one(train, monkeypatch):
    """After one step, SGD's momentum is the gradient. One record has a predicate of its own, so the two
    processes see different groups."""
    rng = random.Random(0)
    records = [record(rng) for _ in range(7)]
    records[0]["relations"][0]["predicate"] = "dents"
    Path("graphs.jsonl").write_text("\n".join(map(json.dumps, records)))
    recipe = RELATIONS.replace("epochs = 12", 'epochs = 1, optimizer = "sgd"')
    assert train(recipe.replace("entity_width = 16", "entity_width = 16, dropout = 0"), "one").status == 0
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launcher = [
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    Path("start.py").write_text(START)
    command = ["start.py", "train", "recipe.toml", "--data", ".", "--out", "two"]
    # The launcher's default is one thread, and label vectors round differently on another number.
    monkeypatch.setenv("OMP_NUM_THREADS", str(torch.get_num_threads()))
    finished = subprocess.run([sys.executable, "-m", *launcher, *command], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    assert "in 2 processes" in finished.stderr
    assert finished.stdout.count("waits for days") == 2  # a cold feature cache takes the first one hours
    one, two = (load_file(f"{out}/checkpoints/relations.safetensors") for out in ("one", "two"))
    gradients = [name for name in one if name.endswith("momentum_buffer")]
    assert sum(one[name].abs().sum() for name in gradients) > 0.1
    for name in gradients:
        torch.testing.assert_close(two[name], one[name], atol=1e-6, rtol=1e-4)


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_a_good_checkpoint(train):
    exploding = 'learning_rate = 1e4, optimizer = "sgd", weight_decay = 1, checkpoint_steps = 1'
    result = train(RELATIONS.replace("learning_rate = 0.01", exploding))
    result.assert_refused("not finite at step", "checkpoints/relations.safetensors")
    failed, kept = map(int, re.findall(r"step (\d+)", result.err))
    assert kept == failed - 2  # the state after step `failed - 1` is what gave the bad loss
    assert all(
        value.isfinite().all() for value in load_file("model/checkpoints/relations.safetensors").values()
    )
    assert not Path("model/relations.json").exists()


def test_curves_go_to_tensorboard(train):
    assert "Validation: R@50 100.0" in train(f"data.validation_share = 0.2\n{RELATIONS}").err
    curves = EventAccumulator("model/curves/relations").Reload()
    losses = curves.Scalars("loss")
    assert [point.step for point in losses] == list(range(1, len(losses) + 1))
    assert losses[-1].value < losses[0].value / 2
    assert len(curves.Scalars("validation/loss")) == 12
    assert curves.Scalars("validation/R@50")[-1].value == 100


def test_the_rate_warms_up_and_drops():
    schedule = Schedule(epochs=1, batch_size=1, warmup_share=0.2, rate_drops=[0.5])
    assert [rate_factor(step, 10, schedule) for step in (0, 1, 4, 5, 9)] == [0.5, 1, 1, 0.1, 0.1]


def test_another_recipe_does_not_overwrite_a_model(train):
    train(BRIEF)
    train(BRIEF.replace("0.01", "0.02")).assert_refused("another recipe")


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        (RELATIONS.replace("entity_width", "entity_widht"), "recipe.toml: network.entity_widht"),
        (RELATIONS.replace("graphs.jsonl", "gone.jsonl"), "gone.jsonl"),
        (COMMON, "needs part"),
        ("part = ", "recipe.toml"),
        (f'task = "sgcls"\n{RELATIONS}', "needs photos"),
        (f'task = "sgdet"\n{RELATIONS}', "`detections`"),
        (f'start_from = "shipped"\n{RELATIONS}', "leave out [network]"),
        (RELATIONS.replace('path = "', 'format = "vg15", path = "'), "vg150"),
        (RELATIONS.replace('path = "', 'format = "vg150", path = "'), "needs a `split`"),
    ],
)
def test_a_bad_recipe_is_named(train, recipe, cause):
    train(recipe).assert_refused(cause)


def sources_of_the_shipped_models():
    """Each once, since reading one takes seconds. HICO-DET, FACTUAL and Flickr8k have no COCO ids."""
    files = [file for part in PARTS for file in RECIPES.glob(f"{part}*.toml")]
    sources = (source for file in files for source in read_recipe(file).data.train)
    keys = {"path", "format", "split", "instances", "only", "exclude", "share"}
    distinct = {
        source.model_dump_json(include=keys)
        for source in sources
        if source.format not in ("hico-det", "factual", "flickr")
    }
    return list(map(Source.model_validate_json, sorted(distinct)))


@pytest.mark.parametrize("source", sources_of_the_shipped_models(), ids=lambda source: source.path)
def test_no_shipped_model_trains_on_a_test_photo(data_folder, source):
    samples = read_source(source, data_folder)
    images = [sample.graph.image for sample in samples]
    trained = {str(getattr(image, "coco_id", image.id)) for image in images}
    assert len(trained) > 2000
    assert not trained & {str(int(line)) for line in read_lines(data_folder / "never_train.txt")}


def test_flickr8k_is_optional_and_only_its_training_photos_are_learned_from(tmp_path):
    recipe, flickr = RECIPES / "captions.toml", tmp_path / "flickr8k"
    (source,) = (one for one in read_recipe(recipe).data.train if one.format == "flickr")
    without = missing_for(recipe, tmp_path)
    assert read_source(source, tmp_path) == [] and not any("flickr" in need for need in without)

    flickr.mkdir()
    (flickr / "Flickr8k.token.txt").write_text("1_a.jpg#0\tA dog runs .\n2_b.jpg#0\tA cat sits .\n")
    assert set(missing_for(recipe, tmp_path)) == {*without, "flickr8k/Flickr_8k.trainImages.txt"}
    (flickr / "Flickr_8k.trainImages.txt").write_text("1_a.jpg\n")
    assert [one.graph.objects[0].label for one in read_source(source, tmp_path)] == ["dog"]
