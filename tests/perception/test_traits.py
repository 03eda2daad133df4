from matplotlib.cbook import get_sample_data
from publishers import text_vectors

from scenecaps.core.boxes import share_inside
from scenecaps.core.display import triplet_words
from scenecaps.perception.witnesses import traits

# Grace Hopper in uniform, with a cap and glasses. Matplotlib brings this public-domain portrait.
PORTRAIT = get_sample_data("grace_hopper.jpg", asfileobj=False)


def test_a_stored_vector_is_the_text_towers():
    trait = traits.TRAITS[-1]
    expected = text_vectors(trait.prompts()[0]).mean(axis=0)
    assert abs(traits._vectors()[trait.word][0] - expected).max() < 1e-3


def test_a_portrait_says_what_is_worn(describer):
    graph = describer.describe(PORTRAIT)
    person, objects = graph.objects[0], {item.label: item for item in graph.objects}
    assert (person.label, "wearing", "glasses") in triplet_words(graph)
    assert share_inside(objects["glasses"].box, person.box) == 1
    assert not {"sunglasses", "helmet"} & objects.keys()
    assert "smiling" not in [tag.label for tag in person.attributes]
    worn = {edge.object for edge in graph.relations if edge.predicate == "wearing"}
    assert worn & {one.object for one in graph.caption.mentions}
