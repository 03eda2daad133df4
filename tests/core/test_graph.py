import pytest

from scenecaps import SceneGraph
from scenecaps.core.errors import ScenecapsError
from scenecaps.core.graph import drop_unsure


def test_missing_ids_count_from_zero_and_a_numeric_image_id_reads_as_digits():
    graph = SceneGraph.from_record({"image": {"id": 42}, "objects": [{"label": "a"}, {"label": "b"}]})
    assert [item.id for item in graph.objects] == [0, 1]
    assert graph.image.id == "42"


def test_triplets_rank_by_the_product_of_three_scores():
    objects = [{"label": "a", "score": 0.5}, {"label": "b"}, {"label": "c", "score": 0.9}]
    relations = [
        {"subject": 0, "predicate": "0.45", "object": 1, "score": 0.9},
        {"subject": 1, "predicate": "0.54", "object": 2, "score": 0.6},
        {"subject": 2, "predicate": "0.9", "object": 1},
    ]
    graph = SceneGraph.from_record({"objects": objects, "relations": relations})
    assert [edge.predicate for edge in graph.ranked_relations()] == ["0.9", "0.54", "0.45"]


def test_a_relation_may_be_a_list_of_labels_names_or_ids():
    objects = ["Dining_Table", {"id": 7, "label": "dog", "name": "Rex"}, {"label": "cat", "count": "3"}]
    relations = [["rex", "under", "dining table"], ["cat", "watching", 7]]
    graph = SceneGraph.from_record({"objects": objects, "relations": relations})
    assert [(edge.subject, edge.object) for edge in graph.relations] == [(7, 0), (1, 7)]
    assert graph.objects[2].count == 3


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"relations": [["dog", "chasing", "cat"]]}, "2 objects are called that"),
        ({"relations": [["cat", "chasing", "mouse"]]}, "no object is called that"),
        ({"relations": [["cat", "sleeping"]]}, "has 2 items"),
        ({"objects": [{"label": "dog", "count": 1}]}, "a whole number from 2"),
        ({"objects": [{"label": "dog", "count": True}]}, "a whole number from 2"),
        ({"writing": [{"text": "STOP", "object": 9}]}, "names object 9"),
    ],
)
def test_a_bad_relation_count_or_writing_is_refused(fields, cause):
    with pytest.raises(ScenecapsError, match=cause):
        SceneGraph.from_record({"objects": ["dog", "dog", "cat"]} | fields)


def test_a_persons_older_fields_of_the_new_names_are_kept_as_their_own():
    objects = [
        {"label": "dog", "name": {"en": "Rex"}, "count": 1},
        {"label": "cat", "name": "Tom", "count": 2},
    ]
    graph = SceneGraph.from_record({"format": "scenecaps/1", "objects": objects, "writing": "by Gran"})
    dog, cat = graph.objects
    assert (dog.model_extra, dog.name, dog.count) == ({"own_name": {"en": "Rex"}, "own_count": 1}, None, None)
    assert (cat.name, cat.count, graph.writing, graph.own_writing) == ("Tom", 2, None, "by Gran")


@pytest.mark.parametrize("own", ["Gran", ["Gran", "Tom"], [1], {"detector": True}])
def test_a_users_own_seen_by_is_kept_on_every_part(own):
    def record(**field):
        tag = {"label": "red"} | field
        return {
            "format": "scenecaps/1",
            "objects": [{"id": 0, "label": "dog", "attributes": [tag]} | field],
            "relations": [{"subject": 0, "predicate": "licking", "object": 0} | field],
            "setting": [tag],
            "kind": tag,
            "writing": [{"text": "STOP"} | field],
        }

    def read(**field):
        return SceneGraph.from_record(record(**field)).model_dump(exclude_none=True)

    assert read(seen_by=own) == record(own_seen_by=own)
    assert read(seen_by=["tagger", "a later one"]) == record(seen_by=["tagger", "a later one"])


def test_writing_goes_with_an_unsure_object():
    writing = [{"text": "STOP", "object": 0}, {"text": "SLOW", "score": 0.2}, "EXIT"]
    graph = SceneGraph.from_record({"objects": [{"label": "sign", "score": 0.3}], "writing": writing})
    drop_unsure(graph, 0.5)
    assert [one.text for one in graph.writing] == ["EXIT"]
