import gzip
import json
import shutil
from pathlib import Path

import pytest
from libraries import DESCRIBE, edit_record
from matplotlib.cbook import get_sample_data

import scenecaps
from scenecaps.example import EXAMPLE
from scenecaps.library.search import store

GRAPHS = {
    "rider": (["man", "horse"], "riding", []),
    "groom": (["woman", "horse"], "feeding", ["barn"]),
    "lap": (["cat", "person"], "sitting on", []),
    "upside-down": (["person", "cat"], "on", []),
    "red-night": ([{"label": "bus", "attributes": ["red"]}, "car"], "next to", ["night"]),
    "red-day": (
        [{"label": "bus", "attributes": ["red"]}, {"label": "car", "attributes": ["blue"]}],
        None,
        [],
    ),
    "blue-night": (
        [{"label": "bus", "attributes": ["blue"]}, {"label": "car", "attributes": ["red"]}],
        None,
        ["night"],
    ),
    "workshop": (["clamp", "plank"], "gripping", []),
    "snack": (["hot dog", "teddy bear", "sea lion"], None, []),
    "plain-dog": (["dog"], None, ["beach"]),
    "poodle": ([{"label": "poodle", "score": 0.5}, "child"], None, ["beach"]),
    "otter": (["otter", "bear"], None, []),
    "school": ([{"label": "school bus", "score": 0.6}], None, []),
    "london": (["double decker bus"], None, []),
    "skater": (["skateboarder"], None, []),
    "waves": ([{"label": "surfer", "attributes": ["surfing"]}], None, ["ocean"]),
}


@pytest.fixture
def search(run):
    records = [
        {"image": name, "objects": objects, "setting": setting}
        | {"relations": [{"subject": 0, "predicate": predicate, "object": 1}] if predicate else []}
        for name, (objects, predicate, setting) in GRAPHS.items()
    ]
    Path("library.jsonl").write_text("\n".join(map(json.dumps, [{"error": "damaged"}, *records])))
    return lambda query: [
        line.split("  ")[:3] for line in run("search", "library.jsonl", query).out.splitlines()
    ]


def whole(query, library="library.jsonl"):
    return [hit.graph.image.path for hit in scenecaps.search(library, query) if hit.whole]


@pytest.mark.parametrize(
    ("query", "best", "match"),
    [
        ("person riding horse", "rider", "man riding horse"),
        ("A man on a pony", "rider", "man riding horse"),
        ("people ride horses", "rider", "man riding horse"),
        ("someone feeds an animal", "groom", "woman feeding horse"),
        ("riding a horse", "rider", "man riding horse"),
        ("cat on a person", "lap", "cat sitting on person"),
        ("person on a cat", "upside-down", "person on cat"),
        ("person under a cat", "lap", "cat sitting on person"),
        ("red bus at night", "red-night", "red bus; night"),
        ("red car", "blue-night", "red car"),
        ("car beside a bus", "red-night", "bus next to car"),
        ("poodle", "poodle", "poodle"),
        ("school bus", "school", "school bus"),
        ("clamp grips plank", "workshop", "clamp gripping plank"),
        ("person surfing in the sea", "waves", "surfing surfer; ocean"),
    ],
)
def test_the_best_photo_wins_outright_and_shows_its_match(search, query, best, match):
    (score, name, shown), *others = search(query)
    assert (name, shown) == (best, match)
    assert all(float(other) < float(score) for other, *_ in others)


def test_a_photo_needs_every_object_of_the_query(search):
    assert search("dog riding horse") == []
    assert [name for _, name, _ in search("person riding horse")] == ["rider", "groom"]


def test_json_gives_the_records(search, run):
    found = json.loads(run("search", "library.jsonl", "cat", "on", "person", "--json", "--top", "1").out)
    assert (found["image"]["path"], found["search"]["match"]) == ("lap", "cat sitting on person")


def test_bad_input(search, run):
    run("search", "library.jsonl", "?").assert_refused("a query has")
    run("search", "absent.jsonl", "dog").assert_refused("absent.jsonl")
    with Path("library.jsonl").open("a") as file:
        file.write('\n{"objects": 5}\n')
    result = run("search", "library.jsonl", "plank")
    result.assert_refused("library.jsonl")
    assert "workshop" in result.out


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("dog", "plain-dog poodle"),
        ("Dog photos", "plain-dog poodle"),
        ("show me pictures of my dogs", "plain-dog poodle"),
        ("1 dog", "plain-dog poodle"),
        ("2 dogs", ""),
        ("beach -people", "plain-dog"),
        ("hot dogs", "snack"),
        ("bear", "otter"),
        ("lion", ""),
        ("bride", ""),
        ("poodle", "poodle"),
        ("animal", "groom lap otter plain-dog poodle rider snack upside-down"),
        ("double-decker", "london"),
        ("cat or horse", "groom lap rider upside-down"),
        ("otter, poodle or school bus", "otter poodle school"),
        ("poodle or otter or school bus", "otter poodle school"),
        ("person riding or feeding a horse", "groom rider"),
        ("dog or otter at the beach", "plain-dog poodle"),
        ("beach without people", "plain-dog"),
        ("beach with no people or cars", "plain-dog"),
        ("bus without a dog at night", "blue-night red-night"),
        ("cat not on a person", "upside-down"),
        ("child with a dog", "poodle"),
    ],
)
def test_the_whole_matches(search, query, found):
    assert sorted(whole(query)) == found.split()


def test_partial_matches_stand_apart_and_nothing_says_so(search, run):
    result = run("search", "library.jsonl", "woman riding horse")
    assert result.err == "None of 16 photos matches the whole query.\nPartial matches:\n"
    assert "groom  woman; horse  [by graph; partial; lacks riding; photo gone]" in result.out
    result = run("search", "library.jsonl", "volcano")
    assert (result.status, result.out, result.err) == (0, "", "None of 16 photos matches.\n")


def test_a_persons_caption_is_searched(search):
    edit_record(2, lambda record: record.update(caption="Gran's café: Léo pets a hot dog."), "library.jsonl")
    for query in ("gran", "CAFE", "leo petting a hot dog", "gran with a horse"):
        assert whole(query) == ["groom"]
    assert whole("hot dog petting leo") == [] and "groom" not in whole("dog")
    assert scenecaps.search("library.jsonl", "gran")[0].by == ["caption"]


def test_the_image_finds_what_the_graph_lacks(run, describer):
    Path("photos").mkdir()
    shutil.copy(EXAMPLE, "photos")
    shutil.copy(get_sample_data("grace_hopper.jpg", asfileobj=False), "photos")
    run(*DESCRIBE)
    (hit,) = scenecaps.search("out.jsonl", "navy officer in uniform")[:1]
    assert (hit.photo.name, "image" in hit.by) == ("grace_hopper.jpg", True)
    edit_record(0, lambda record: record.update(objects=[], relations=[], setting=[], caption=None))
    (hit,) = scenecaps.search("out.jsonl", "a cup of espresso")
    assert (hit.photo.name, hit.by, hit.whole) == ("coffee.jpg", ["image"], True)
    assert scenecaps.search("out.jsonl", "giraffe") == scenecaps.search("out.jsonl", "asdfgh") == []


def test_the_index_follows_the_file_and_reads_only_what_changed(run, monkeypatch):
    lines = [json.dumps({"image": f"{number}.jpg", "objects": ["dog"]}) for number in range(5000)]
    file, read, segment_of = Path("library.jsonl"), [], store.segment_of
    monkeypatch.setattr(store, "segment_of", lambda lines, at: read.extend(lines) or segment_of(lines, at))

    def found():
        read.clear()
        return [line.split()[1] for line in run("search", file, "cat").out.splitlines()]

    file.write_text("\n".join(lines))
    assert (found(), len(read), found(), len(read)) == ([], 5000, [], 0)
    lines[4000] = lines[4000].replace("dog", "cat")
    file.write_text("\n".join(lines[3:]))
    assert found() == ["4000.jpg"] and len(read) == 1
    for damage in (Path.unlink, lambda index: index.write_bytes(b"damaged" * 999)):
        damage(Path(".library.jsonl.sqlite"))
        assert (found(), len(read), found(), len(read)) == (["4000.jpg"], 4997, ["4000.jpg"], 0)


def test_an_index_that_cannot_be_written_is_done_without(search, run):
    Path(".library.jsonl.sqlite").mkdir()
    result = run("search", "library.jsonl", "otter")
    assert (result.status, "otter" in result.out, "the index is not kept" in result.err) == (0, True, True)


def test_other_layouts_of_the_file_give_the_same(search):
    text = Path("library.jsonl").read_text()
    forms = {
        "windows.jsonl": text.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        "wide.jsonl": text.encode("utf-16"),
        "list.json": json.dumps(list(map(json.loads, text.splitlines())), indent=1).encode(),
        "packed.jsonl.gz": gzip.compress(text.encode()),
    }
    for name, content in forms.items():
        Path(name).write_bytes(content)
        assert whole("cat", name) == ["lap", "upside-down"]


RICH = {
    "rex": {
        "objects": [{"label": "Rex", "category": "dog"}, {"label": "girl", "name": "Lily Wood"}, "book"],
        "relations": [["girl", "reading", "book"], ["Rex", "next to", "girl"]],
        "caption": {"text": "Lily Wood reading a book next to Rex.", "source": "rules"},
    },
    "kitty": {"objects": [{"label": "horse", "name": "Kitty"}, "lily"]},
    "pair": {"objects": ["dog", "dog"]},
    "pack": {"objects": [{"label": "dog", "count": 6}, "dog", "hoop"], "relations": [[0, "runs through", 2]]},
    "pizza": {
        "objects": ["man", {"label": "pizza", "attributes": ["slice of"]}],
        "relations": [["man", "eats", "pizza"]],
    },
    "dip": {
        "objects": ["woman", "bowl", "guacamole"],
        "relations": [["woman", "eating", "bowl"], ["bowl", "of", "guacamole"]],
    },
    "tennis": {"objects": [{"label": "man", "attributes": [{"label": "playing tennis", "role": "agent"}]}]},
    "signs": {
        "objects": ["sign", "bus"],
        "writing": [{"text": "NO PARKING", "object": 0}, {"text": "Oxford 66", "object": 1}, "Guacamole!"],
    },
    "receipt": {
        "objects": [],
        "writing": [
            {"text": text, "box": [0, at, 99, at + 1], "score": 0.6, "seen_by": ["reader"]}
            for at, text in enumerate(["CAFÉ MÜLLER", *["1 item"] * 300, "TOTAL: $12.50", "Thank", "you"])
        ],
    },
}


@pytest.fixture
def rich(run):
    Path("library.jsonl").write_text(
        "\n".join(json.dumps({"image": name} | one) for name, one in RICH.items())
    )


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("Rex", "rex"),
        ("dog next to a girl", "rex"),
        ("Lily reading a book", "rex"),
        ("lily", "rex kitty"),
        ("flower", "kitty"),
        ("wood", "rex"),
        ("Kitty", "kitty"),
        ("cat", ""),
        ("seven dogs", "pack"),
        ("2 dogs", "pair"),
        ("dogs running through a hoop", "pack"),
        ("dog run through hoop", "pack"),
        ("man eating pizza", "pizza"),
        ("man eating a slice of pizza", "pizza"),
        ("eating guacamole", "dip"),
        ("woman eating a bowl of guacamole", "dip"),
        ("man playing tennis", "tennis"),
        ("oxford", "signs"),
        ("66", "signs"),
        ("muller", "receipt"),
        ("total", "receipt"),
        ("$12.50", "receipt"),
        ("thank you", "receipt"),
        ("Oxford bus", "signs"),
        ("sign saying parking", "signs"),
        ("guacamole", "dip signs"),
        ("bus without guacamole", "signs"),
    ],
)
def test_names_counts_portions_and_writing_are_found(rich, query, found):
    assert whole(query) == found.split()


def test_a_match_shows_the_name_or_the_writing(rich):
    best = [next(iter(scenecaps.search("library.jsonl", one))) for one in ("no parking", "dog beside girl")]
    assert [hit.match for hit in best] == ['"no parking"', "Rex next to Lily Wood"]
