from scenecaps import SceneGraph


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
