import pytest

from scenecaps.pretrained.replies import MAX_CHARACTERS, first_sentence, goes_past_its_sentence

WRAPPED = [
    " A dog runs.\n",
    "A dog runs. It is brown.",
    "A dog runs. a dog runs. a dog",
    "A dog runs.\n\nLet me know if you want more!",
    "A **dog** _runs_.",
    "A  [dog](dog.html)\t`runs`.",
    "Here is a caption: A dog runs.",
    'Sure! Here\u2019s a one-sentence caption for the image:\n\n"A dog runs."\n\nEnjoy!',
    "Here is a short description of the photo. A dog runs.",
    "Here are a few options:\n\n1. A dog runs.\n2. A dog sits.",
    "**Caption:** “A dog runs. It is brown.”",
    "## Image caption\n\n> A dog runs.",
    "```text\nA dog runs.\n```",
    "'A dog runs.'",
    '"A dog runs.',
    "<think>A cat? No.</think>\n\nA dog runs.",
    "A cat? No.\n</think>A dog runs.",
    "[THINK]A cat?[/THINK]<|begin_of_box|>A dog runs.<|end_of_box|>",
    "A dog\x1b\x00 runs.\ud800",
]
PLAIN = [
    "Dr. Lee walks by St. Paul's at 5 p.m. with a U.S. flag.",
    "A 3.5 inch disk lies on bus No. 7.",
    'A sign that says "Stop. Wait here!" hangs on a wall.',
    '"Open" is written above "Welcome"',
    'A meme with the caption: "Monday again."',
    "Here is a dog on a beach.",
    "A file named my_notes is open.",
    "2 dogs run",
]


@pytest.mark.parametrize(
    ("reply", "sentence"),
    [
        *((reply, "A dog runs.") for reply in WRAPPED),
        *((reply, reply) for reply in PLAIN),
        ('A sign says "Stop." It is red.', 'A sign says "Stop."'),
        ('A 12" pizza. A 9" plate.', 'A 12" pizza.'),
        ("A block with the letter B. It is red.", "A block with the letter B."),
        *(
            (reply, "")
            for reply in ("", "...", "<think>A dog.", "Here is a caption:", "I'm sorry. I can't help.")
        ),
    ],
)
def test_the_sentence_and_its_tokens(reply, sentence):
    found = first_sentence(reply, [(character, 1 / (1 + place)) for place, character in enumerate(reply)])
    assert found.text == sentence
    sources = [reply[round(1 / token.chance) - 1] for token in found.tokens]
    assert "".join(one if one.isprintable() else " " for one in sources) == sentence


@pytest.mark.parametrize("reply", [*(one for one in WRAPPED if not one.startswith("A cat?")), *PLAIN])
def test_stopping_early_changes_no_sentence(reply):
    """Except after thinking with no opening tag, which nothing gives away."""
    end = next((end for end in range(len(reply)) if goes_past_its_sentence(reply[:end])), len(reply))
    assert first_sentence(reply[:end]) == first_sentence(reply)


def test_a_second_sentence_is_noticed():
    assert goes_past_its_sentence("A dog runs. It is")
    assert not goes_past_its_sentence("A dog runs on")


@pytest.mark.parametrize("word", ["a dog and ", "dog"])
def test_rambling_is_cut(word):
    text = first_sentence(word * 100_000).text
    assert MAX_CHARACTERS - 5 < len(text) <= MAX_CHARACTERS
    assert text.endswith(("a", "dog", "and"))


def test_tokens_keep_their_chances():
    pieces = [("<think>No</think>", 0.1), (" A", 0.9), (" **caf", 0.8), ("", 0.5), ("é**", 0.4), (".", 0.7)]
    text, tokens = first_sentence("A **café**.", pieces)
    found = [(text[start:end], chance) for start, end, chance in tokens]
    assert found == [("A", 0.9), (" caf", 0.8), ("é", 0.2), (".", 0.7)]


def test_tokens_that_spell_another_text_are_dropped():
    assert first_sentence("A dog.", [("A", 0.9), ("Ġdog", 0.8), (".", 0.7)]) == ("A dog.", ())
