"""The closed classes of words, whose part in a graph no tagger has to learn."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# "A picture of a dog" is about a dog.
FRAMES = _words(
    """picture photo photograph image view shot closeup close-up portrait snapshot scene drawing sketch
    illustration cartoon screenshot selfie pic"""
) | {"close up"}
SHOWING = _words("show shows showing depict depicts feature features capture captures contains displays")
# So is "a group of dogs", which gives the dog a count and an attribute.
GROUPS = _words(
    """group herd flock bunch crowd pile stack row couple pair set lot number variety assortment line team
    pack trio collection bouquet cluster series fleet handful array selection alot type kind sort school"""
)
# Here the count is of the portions: "two slices of pizza".
PORTIONS = _words(
    """piece slice part portion patch body bit mound chunk sheet loaf strip scoop stretch roll wedge serving
    stalk pair"""
)
# What is in or on "a bowl of".
HOLDERS = dict.fromkeys(("plate", "tray", "platter"), "on") | dict.fromkeys(
    ("bowl", "cup", "glass", "mug", "bottle", "jar", "box", "basket", "bag", "vase", "pot"), "in"
)
# "On top of" is one preposition.
SIDES = _words(
    "top front side sides back middle edge bottom end center centre left right corner midst base rear"
)
AMOUNTS = _words("some several many few both various multiple numerous")
SILENT = _words("other another second same own each every all such just also very")
NEGATIONS = _words("no not n't never without nobody nothing none neither nor")
# They say where in the picture, and are no things.
PLACELESS = _words(
    "background foreground distance air midair mid-air backdrop left right center centre middle"
)
TIMES = _words(
    """night nighttime day daytime daylight morning afternoon evening sunset sunrise dusk dawn twilight noon
    midnight winter summer spring autumn fall weather dark darkness time"""
)
WEEKDAYS = _words("monday tuesday wednesday thursday friday saturday sunday")
MONTHS = _words("january february march april may june july august september october november december")
HOLIDAYS = _words(
    "christmas easter halloween thanksgiving hanukkah diwali passover ramadan eid xmas carnival"
)
WHEREABOUTS = _words(
    """outside outdoors indoors inside underwater upstairs downstairs downtown together abroad overseas
    offshore backstage onstage uphill downhill nearby today yesterday tonight tomorrow"""
)
PREPOSITIONS = _words(
    "about after amongst amidst as before nearby throughout underwater thru until via beside together"
)
# Prepositions that place the subject, whatever it is doing.
LOCATIVES = _words(
    "in on at near beside by behind inside outside under underneath beneath next during among amongst between"
)
BODY = _words("hand mouth lap arm shoulder back head ear neck trunk beak face")
# Their colour or state would be a guess at origin or health.
ANATOMY = _words("face hand arm leg foot finger knee body")
PEOPLE_TOGETHER = _words("family couple crowd team band group audience choir class community congregation")
# "Holding a cat in her lap" places the cat, and "cutting bread on a counter" the bread.
CARRIERS = BODY | _words("table counter countertop desk plate tray bowl pan pot stove grill oven")
DONE_TO_THINGS = _words("attached written printed painted filled made mounted tied decorated topped parked")
NEED_AN_OBJECT = _words(
    """having holding wearing making using taking giving putting getting carrying saying stating warning
    showing displaying featuring advertising including containing depicting indicating"""
)
POSES = {
    **{one: one for one in ("standing", "sitting", "lying", "walking", "running", "crouching", "swimming")},
    **{"laying": "lying", "kneeling": "crouching", "squatting": "crouching", "seated": "sitting"},
}
OWNERS = {"his": "he", "her": "she", "its": "it", "their": "they"}
PRONOUNS = {
    **dict.fromkeys(("he", "him"), "he"),
    **dict.fromkeys(("she", "her"), "she"),
    **dict.fromkeys(("they", "them"), "they"),
    "it": "it",
}
SPEAKERS = _words("i we you me us this that these those there here what which who where it's")
REFLEXIVES = _words("himself herself itself themselves themself") | {"each other", "one another"}
MALE = _words(
    """man boy guy gentleman father dad son brother husband groom grandfather grandpa male businessman
    policeman fireman fisherman cowboy waiter uncle king lad"""
)
FEMALE = _words(
    """woman girl lady mother mom mum daughter sister wife bride grandmother grandma nana female businesswoman
    waitress aunt queen cowgirl ballerina"""
)
ABSTRACT = _words("viewer name number word text writing letter act item object thing something work way")
# Who somebody is to another does not show in a photo.
KIN = _words(
    """mother mom mum mommy mama father dad daddy papa parent son daughter brother sister sibling husband wife
    spouse partner boyfriend girlfriend friend colleague neighbor neighbour stranger aunt uncle cousin niece
    nephew grandmother grandma granny grandfather grandpa grandparent grandson granddaughter grandchild
    widow"""
)
# A noun without an article in these is no thing.
IDIOMS = frozenset(
    """in flight,in line,in front,in motion,in formation,in action,in progress,in view,in hand,in half,
    in unison,in place,on top,on display,on fire,on foot,on horseback,on stage,on ice,for sale,at home,
    at play,at bat,at work,at rest,at sea,in bed,by side,in use,in bloom,in uniform,in costume,in traffic,
    in color,in focus,in back,on deck,in town,at school,in class,
    for takeoff,for fun,in mid-flight,to side""".replace("\n    ", "").split(",")
)
# Names that are nouns too, which the capital at a sentence's start does not tell apart.
FIRST_NAMES = _words(
    """lily daisy rose poppy ivy holly violet iris jasmine hazel heather olive ruby pearl amber
    crystal dawn hope grace joy faith summer april may june jack bill mark pat rob will frank ray sue tom bob
    max ben jay robin buddy ginger pepper rex mum mom dad mummy mommy daddy grandma grandpa granny gran
    nana"""
)
BELONGS, ONE_OF, SOMEONE = "belonging to", "one of", "someone"
