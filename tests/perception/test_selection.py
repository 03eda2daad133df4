"""The selection, on claims whose scores are given."""

from scenecaps import SceneObject
from scenecaps.core.display import triplet_words
from scenecaps.perception.assembly import graph_of
from scenecaps.perception.claims import Claims, Thing
from scenecaps.perception.selection import select

LEFT, RIGHT = (0.0, 0.0, 0.4, 1.0), (0.5, 0.0, 1.0, 1.0)


class Scene:
    def __init__(self):
        self.claims = Claims((100, 100))

    def thing(self, word, box=None, score=0.95, **more):
        found = box and SceneObject(id=0, label=word, category=word, box=self.claims.pixels(box), score=score)
        thing = self.claims.add(Thing(word, box, found, **more))
        self.say("name", word, score, thing)
        return thing

    def say(self, kind, words, score, *ends, by=("detector",)):
        for witness in by:
            self.claims.propose(witness, kind, words, *ends).score = score

    def graph(self, kind=None):
        return graph_of(select(self.claims, [], kind), self.claims, [])

    def labels(self):
        graph = self.graph()
        return sorted(one.label for one in (*graph.objects, *graph.setting))


def test_a_thing_has_one_name_which_is_the_finer_one_only_if_that_is_sure():
    for score, expected in ((0.9, "poodle"), (0.6, "dog")):
        scene = Scene()
        scene.say("name", "poodle", score, scene.thing("dog", LEFT), by=["tagger"])
        assert scene.labels() == [expected]


def test_gender_needs_two_witnesses_however_sure_one_is():
    for witnesses, expected in ((["tagger"], "child"), (["tagger", "attributes"], "girl")):
        scene = Scene()
        person = scene.thing("person", LEFT)
        scene.say("name", "girl", 0.95, person, by=witnesses)
        scene.say("name", "child", 0.95, person, by=["attributes"])
        assert scene.labels() == [expected]


def test_a_person_has_one_pose():
    scene = Scene()
    person, chair = scene.thing("person", LEFT), scene.thing("chair", RIGHT)
    scene.say("look", "standing", 0.75, person)
    scene.say("relation", "sitting on", 0.9, person, chair)
    graph = scene.graph()
    assert triplet_words(graph) == [("person", "sitting on", "chair")]
    assert not any(item.attributes for item in graph.objects)


def test_a_scene_has_one_place_and_may_have_ground_and_a_time():
    scene = Scene()
    for word, score in (("park", 0.9), ("zoo", 0.8), ("snow", 0.8), ("night", 0.8)):
        scene.thing(word, score=score, is_setting=True)
    assert scene.labels() == ["night", "park", "snow"]


def test_a_relation_goes_with_its_object():
    scene = Scene()
    scene.say("relation", "holding", 0.9, scene.thing("person", LEFT), scene.thing("kite", RIGHT, score=0.3))
    assert (scene.labels(), scene.graph().relations) == (["person"], [])


def test_a_count_stands_only_where_the_boxes_do_not_give_it():
    for boxes, expected in (([None], [3]), ([LEFT, RIGHT], [None, None])):
        scene = Scene()
        first, *_ = [scene.thing("sheep", box) for box in boxes]
        scene.say("count", "3", 0.9, first)
        assert [item.count for item in scene.graph().objects] == expected


def test_a_broader_word_without_a_box_is_no_second_thing():
    scene = Scene()
    scene.thing("dog", LEFT)
    scene.thing("animal")
    assert scene.labels() == ["dog"]


def test_a_crowd_is_no_second_thing_beside_its_people():
    scene = Scene()
    scene.thing("crowd", LEFT)
    assert scene.labels() == ["crowd"]
    scene.thing("person", RIGHT, 0.9)
    assert scene.labels() == ["person"]


def test_a_doubtful_name_is_better_than_none_unless_the_picture_has_a_kind():
    scene = Scene()
    scene.thing("otter", LEFT, score=0.3)
    scene.thing("harp", RIGHT, score=0.2)
    assert (scene.labels(), scene.graph("drawing").objects) == (["otter"], [])
