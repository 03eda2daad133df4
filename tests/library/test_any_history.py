"""Whatever happens to a library and its photos, every edit is still stored, and only on its own picture."""

import errno
import io
import json
import os
import re
import shutil
import tempfile
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import sha256
from itertools import count
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from libraries import picture, records_in, retag
from PIL import Image

from scenecaps import ScenecapsError, SceneGraph
from scenecaps.edits.work import without_guesses
from scenecaps.formats.common.writing import Writer
from scenecaps.library import changes
from scenecaps.library.library import Library, key_of, version_of

LIBRARY, PRUNED = Path("out.jsonl"), Path("out.jsonl.pruned")
NAMES = st.sampled_from([Path("photos", name) for name in ("a.jpg", "b.jpg", "c.jpg", "trip/a.jpg")])
EDITED = re.compile(r"word\d+x")
ANY = st.integers(0, 11)
EDITS = {
    "caption": lambda record, word: record["caption"].update(text=f"{record['caption']['text']} {word}"),
    "label": lambda record, word: record["objects"][0].update(
        label=f"{record['objects'][0]['label']} {word}"
    ),
    "category": lambda record, word: record["objects"][0].update(
        category=f"{record['objects'][0]['category']} {word}"
    ),
    "predicate": lambda record, word: record["relations"][0].update(
        predicate=f"{record['relations'][0]['predicate']} {word}"
    ),
    "attribute": lambda record, word: record["objects"][0]["attributes"].append(word),
    "note": lambda record, word: record.setdefault("review", []).append(word),
    "deletion": lambda record, word: record.update({"setting": [], word: "no kitchen"}),
    "writing": lambda record, word: record["writing"][0].update(
        text=f"{record['writing'][0]['text']} {word}"
    ),
    "count": lambda record, word: labelled(record, "sheep")[0].update({"count": 9, word: "nine sheep"}),
    "no writing": lambda record, word: record.update({"writing": record["writing"][:1], word: "no exit"}),
    "no object": lambda record, word: record.update(
        {"objects": [one for one in record["objects"] if one not in black_dogs(record)], word: "one dog"}
    ),
}


def labelled(record, label):
    return [item for item in record["objects"] if item["label"] == label]


def black_dogs(record):
    return [item for item in labelled(record, "dog") if item["attributes"]]


@cache
def jpeg(number):
    file = io.BytesIO()
    picture(number).resize((150, 100)).save(file, "JPEG")
    return file.getvalue()


class History(RuleBasedStateMachine):
    """A picture's number is in the last byte of its files, so the test never asks the product which it is."""

    def __init__(self, run, monkeypatch):
        super().__init__()
        self.run, self.monkeypatch = run, monkeypatch
        os.chdir(tempfile.mkdtemp(dir=run.home))
        self.numbers, self.words = count(), (f"word{number}x" for number in count())
        self.owners = {}  # the picture of each edit
        self.pictures = {}  # by the digest of each file that there ever was

    def put(self, file, data, number):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data + bytes([number]))

    def photo(self, choice):
        files = sorted(Path("photos").rglob("*.jpg"))
        return files[choice % len(files)] if files else None

    def picture_of(self, record):
        return self.pictures[record["image"]["digest"]]

    @initialize()
    def start(self):
        for name in ("a.jpg", "b.jpg"):
            self.take_a_photo(Path("photos", name))
        self.remember_the_files()
        self.describe(())
        for choice in range(2):
            self.edit(choice, "caption", on_the_page=False)

    @rule(name=NAMES)
    def take_a_photo(self, name):
        number = next(self.numbers)
        self.put(name, jpeg(number), number)

    @rule(choice=ANY, name=NAMES, how=st.sampled_from(["move", "copy", "swap"]))
    def shuffle(self, choice, name, how):
        if (file := self.photo(choice)) and file != name:
            name.parent.mkdir(exist_ok=True)
            other = name.rename("held") if how == "swap" and name.exists() else None
            shutil.copy(file, name) if how == "copy" else file.replace(name)
            if other:
                other.rename(file)

    @rule(choice=ANY)
    def take_away(self, choice):
        if file := self.photo(choice):
            Path("away").mkdir(exist_ok=True)
            file.rename(f"away/{next(self.words)}.jpg")

    @rule(name=NAMES)
    def bring_back(self, name):
        if file := min(Path("away").glob("*"), default=None):
            name.parent.mkdir(parents=True, exist_ok=True)
            file.replace(name)

    @rule(choice=ANY)
    def tag(self, choice):
        if file := self.photo(choice):
            retag(file, next(self.words).encode())

    @rule(choice=ANY)
    def retouch(self, choice):
        if file := self.photo(choice):
            with Image.open(file) as image:
                image.point(lambda level: 0.9 * level + 5).save(saved := io.BytesIO(), "JPEG")
            self.put(file, saved.getvalue(), file.read_bytes()[-1])

    @rule(choice=ANY, kind=st.sampled_from(sorted(EDITS)), on_the_page=st.booleans())
    def edit(self, choice, kind, on_the_page):
        if not (records := records_in()):
            return
        record, word = records[choice % len(records)], next(self.words)
        before = SceneGraph.from_record(record)
        EDITS[kind](record, word)
        if on_the_page:
            try:
                changes.save(
                    Library(LIBRARY), key_of(before), SceneGraph.from_record(record), version_of(before)
                )
            except changes.Conflict:  # the key found a double, which the next run takes out
                return
        else:
            LIBRARY.write_text("\n".join(map(json.dumps, records)) + "\n")
        self.owners[word] = self.picture_of(record)

    @rule(options=st.sampled_from([(), (), ("--prune",), ("--update", "--quality", "fast"), ("--update",)]))
    def describe(self, options):
        files = sorted(Path("photos").rglob("*.jpg"))
        result = self.run("describe", "photos", "--out", LIBRARY, "--xmp", *options)
        assert result.status == (not files and "--prune" not in options), result.err
        library = Library(LIBRARY)
        placed = [(library.photo_of(SceneGraph.from_record(one)), one) for one in records_in()]
        for file in files:
            (record,) = (one for photo, one in placed if photo == file and one["image"]["path"] == str(file))
            for sidecar in file.parent.glob(f"{file.stem}.*xmp"):
                self.assert_only_its_own(sidecar.read_text(), self.picture_of(record))
        every = [(photo, one["image"]["digest"]) for photo, one in placed]
        # No edit goes on waiting while its picture is there, with a record that nobody has touched.
        edited = [(photo, one["image"]["digest"]) for photo, one in placed if EDITED.search(json.dumps(one))]
        there, served = ({digest for photo, digest in some if photo} for some in (every, edited))
        assert not files or {digest for _, digest in edited} & there <= served

    @rule(prune=st.booleans())
    def describe_unplugged(self, prune):
        Path("photos").rename("unplugged")
        self.run("describe", "photos", "--out", LIBRARY, *["--prune"] * prune)
        Path("unplugged").rename("photos")

    @rule()
    def undo_pruning(self):
        if PRUNED.exists():
            LIBRARY.write_text(LIBRARY.read_text() + PRUNED.read_text())

    @rule(
        command=st.sampled_from(
            [("caption",), ("caption", "--detail", "full"), ("caption", "--neutral"), ("relate",)]
        )
    )
    def rewrite_in_place(self, command):
        if records_in():
            result = self.run(command[0], LIBRARY, *command[1:], "--out", LIBRARY)
            assert result.status == 0, result.err

    @rule(command=st.sampled_from(["caption", "relate", "convert"]))
    def aim_at_the_wrong_file(self, command):
        if records_in():
            Path("one.json").write_text('{"objects": ["dog"]}')
            self.run(command, "one.json", "--out", LIBRARY).assert_refused("out.jsonl", "--force")

    @rule(
        writes=st.integers(0, 4),
        command=st.sampled_from([("describe", "photos", "--prune"), ("caption", LIBRARY)]),
    )
    def fill_the_disk(self, writes, command):
        left, append, replacing = count(writes, -1), Writer.append, Writer.replacing

        def append_half(writer, data, advice=""):
            append(writer, data if (fits := not data or next(left) > 0) else data[: len(data) // 3], advice)
            if not fits:
                raise ScenecapsError("no space left on device")

        @contextmanager
        def replace_by_half(writer):
            with replacing(writer) as scratch:
                yield scratch
                if next(left) <= 0:
                    raise OSError(errno.ENOSPC, "No space left on device")

        with self.monkeypatch.context() as patch:
            patch.setattr(Writer, "append", append_half)
            patch.setattr(Writer, "replacing", replace_by_half)
            self.run(*command, "--out", LIBRARY)
        self.every_edit_is_stored_on_its_own_picture()
        self.describe(("--prune",) * (not self.photo(0)))

    @invariant()
    def remember_the_files(self):
        for data in map(Path.read_bytes, Path().rglob("*.jpg")):
            self.pictures[sha256(data).hexdigest()] = data[-1]

    @invariant()
    def every_edit_is_stored_on_its_own_picture(self):
        lines = [
            line for file in (LIBRARY, PRUNED) if file.exists() for line in file.read_text().splitlines()
        ]
        whole, library = [], Library(LIBRARY)
        for line in lines:
            with suppress(json.JSONDecodeError):
                record = json.loads(line)
                whole.append(line)
                self.assert_only_its_own(line, self.picture_of(record))
                assert "no kitchen" not in line or not record["setting"]
                assert len(record["writing"]) == (1 if "no exit" in line else 3)
                dogs = len(labelled(record, "dog")), len(black_dogs(record))
                assert dogs == ((1, 0) if "one dog" in line else (2, 1))
                assert [one["count"] for one in labelled(record, "sheep")] == [
                    9 if "nine sheep" in line else 3
                ]
                if photo := library.photo_of(SceneGraph.from_record(record)):
                    assert photo.read_bytes()[-1] == self.picture_of(record)
        assert [word for word in self.owners if word not in "".join(whole)] == []

    def assert_only_its_own(self, text, number):
        assert {owner for word, owner in self.owners.items() if word in text} <= {number}


@pytest.mark.parametrize("number", range(2))
def test_no_history_loses_or_misplaces_an_edit(run, described, witnessed, monkeypatch, tmp_path, number):
    def predicted(perceiver, old, *_):
        fresh, said = without_guesses(old), SceneGraph.from_record(witnessed)
        fresh.relations, fresh.setting = fresh.relations + said.relations, fresh.setting + said.setting
        for item in fresh.objects:
            item.attributes += said.objects[item.id].attributes
        return fresh, None

    monkeypatch.setattr("scenecaps.pipeline.predicted", predicted)
    run.home = tmp_path
    limits = settings(
        max_examples=int(os.environ.get("SCENECAPS_HISTORIES", 6)),
        stateful_step_count=30,
        phases=[Phase.generate],
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(number)(lambda: History(run, monkeypatch)), settings=limits)
