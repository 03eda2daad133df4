import pytest

from scenecaps import SceneGraph
from scenecaps.perception.review import doubts


def otter_on_rock(otter=0.95, on=0.95, **more):
    objects = [{"label": "otter", "score": otter}, {"label": "rock", "score": 0.95}]
    edge = {"subject": 0, "predicate": "on", "object": 1, "score": on}
    return SceneGraph.from_record({"objects": objects, "relations": [edge], **more})


@pytest.mark.parametrize(
    ("scores", "reasons"),
    [({}, []), ({"otter": 0.5}, ['unsure of "otter"']), ({"on": 0.4}, ['unsure of "otter on rock"'])],
)
def test_a_doubtful_part_of_the_caption_is_a_reason(describer, scores, reasons):
    assert doubts(describer.caption(otter_on_rock(**scores), detail="full")) == reasons


def test_an_empty_graph_is_a_reason():
    assert doubts(SceneGraph(objects=[])) == ["nothing was found"]


def test_a_correction_settles_its_reason_and_a_persons_note_stays(describer):
    reasons = ['unsure of "otter"', "ask Anna where this was"]
    graph = describer.caption(otter_on_rock(otter=0.5, review=reasons), detail="full")
    assert graph.review == reasons
    graph.objects[0].label = "beaver"
    assert describer.caption(graph, detail="full").review == reasons[1:]
    assert describer.relate(graph).review == reasons[1:]


def test_many_small_doubts_are_a_reason_too(describer):
    graph = otter_on_rock(otter=0.82, on=0.55)
    assert doubts(describer.caption(graph, detail="full")) == ['unsure of "otter on rock"']
