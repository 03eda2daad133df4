"""The texts that stand for a word when it is compared with a picture."""

from scenecaps.language.lexicon import lexicon

# Where the text tower would take the word for another thing, or for a name.
_HINTS = (
    "bird",
    "dog",
    "fish",
    "insect",
    "flower",
    "tree",
    "fruit",
    "vegetable",
    "tool",
    "musical instrument",
)


def prompt_of(word: str) -> str:
    words = lexicon()
    phrase = f"{words.article(word)} {word}".strip()
    entry = words.entry("noun", word)
    if entry and "picture" in entry.flags:
        return f"{phrase}."
    broader = [one.word for one in words.lineage(word)][1:] if entry else []
    hint = next((hint for hint in broader if hint in _HINTS and hint not in word), None)
    return f"a photo of {phrase}, a type of {hint}." if hint else f"a photo of {phrase}."
