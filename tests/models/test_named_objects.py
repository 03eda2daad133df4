from scenecaps import SceneGraph


def related(describer, rider, *others):
    objects = [rider | {"box": [100, 20, 300, 260]}, {"label": "horse", "box": [50, 120, 450, 390]}, *others]
    record = {"image": {"width": 600, "height": 400}, "objects": objects}
    return describer.relate(SceneGraph.from_record(record))


def test_the_models_read_a_named_objects_kind(describer):
    plain, named = (
        related(describer, {"label": label, "category": "person"}) for label in ("person", "Lily")
    )
    assert plain.relations and (named.relations, named.setting) == (plain.relations, plain.setting)
    assert named.objects[0].label == "Lily"


def test_relate_keeps_a_counted_node_without_a_box(describer):
    graph = related(describer, {"label": "man", "name": "Tom"}, {"label": "hat", "count": "many"})
    assert [(item.name, item.count, bool(item.box)) for item in graph.objects[::2]] == [
        ("Tom", None, True),
        (None, "many", False),
    ]
    assert any((edge.subject, edge.object) == (0, 1) for edge in graph.relations)
