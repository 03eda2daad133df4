from scenecaps.models.captions.suggestions import suggested


def test_the_shipped_typos_are_not_suggested_but_a_users_own_words_are(describer):
    offered = {label for labels in describer.vocabulary.values() for label in labels}
    assert {"sitting on", "riding", "wearing", "next to", "juggling", "dog", "red"} <= offered
    assert not offered & {"with with", "siting on", "waring", "ridding", "two with", "toliet", "seperate"}
    shipped = describer._captioner.settings.predicates
    assert set(suggested("predicates", [*shipped, "zorbing"])) - offered == {"zorbing"}
    assert suggested("predicates", ["zorbing", "siting on", "<pad>"]) == ["siting on", "zorbing"]
