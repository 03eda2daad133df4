"""The closed word lists that the parser's rules need."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Attributes, even where the tagger takes them for nouns or verbs.
QUALITIES = _words(
    """white black blue green red brown yellow gray grey orange silver pink purple tan beige gold golden
    maroon cream navy blond blonde plaid striped square round metal steel iron wood wooden brick stone glass
    plastic concrete cement leather wicker porcelain ceramic marble granite chrome cardboard dirt tile
    asphalt baby adult"""
)
# "A picture of a dog" is about a dog.
FRAMES = _words("picture photo photograph image view shot closeup close up kind type scene")
# So is "a group of dogs", which gives the dogs an attribute.
GROUPS = _words(
    "group herd flock bunch crowd pile stack row couple pair set lot alot number variety assortment"
)
PORTIONS = _words("piece slice part patch section body bit mound")
# "On top of" is one preposition.
SIDES = _words("top front side back middle edge bottom end center left right corner")
NUMBERS = dict(
    zip(("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), range(2, 11), strict=True)
)
# "A plate of food" is food on a plate.
HOLDERS = dict.fromkeys(("plate", "tray", "platter"), "on") | dict.fromkeys(
    ("bowl", "cup", "glass", "mug", "bottle", "jar", "box", "basket", "bag", "vase", "pot"), "in"
)
# "A man in a suit" wears it.
CLOTHES = _words(
    """shirt jacket coat suit wetsuit dress uniform sweater vest jersey hat cap helmet tie short shorts pant
    pants jean jeans skirt costume outfit gear clothes clothing hoodie sweatshirt apron bikini sunglass
    glasses"""
)
SHADES = _words("dark light bright pale")
NO_QUALITY = _words("other several many few more same own next one various different close full")
PLACELESS = _words("background foreground distance color air day time other each")
