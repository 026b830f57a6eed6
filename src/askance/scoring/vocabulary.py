"""The words whose job in a reply is known. Any other word is taken to change the answer."""

from itertools import permutations


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


BE = _words("is are was were be been being am")
AUXILIARIES = BE | _words("do does did has have had can will would should must")
PRONOUNS = _words("i we you it they he she there here this that these those one ones")
POSSESSIVES = _words("my our your its their his her")
ASKING = _words("what which who whom whose where when why how many much")
LINKS = _words("of to for by in on at as")
FRAME = (AUXILIARIES | PRONOUNS | POSSESSIVES | LINKS | ASKING - {"many", "much"}) | _words(
    # Saying and seeing
    """: = me us them say said think believe guess see seen spot find found count counted counting
    show shown showing depict depicted depicting display displayed feature contain appear seem look
    looking looked read reading written printed listed stated state given indicate indicated marked
    labeled labelled pictured visible present located positioned placed situated made called named
    titled dated colored painted reach reaches reached come came get give make equal go choose pick
    select tell let check examining analyzing identify observe confirm conclude recorded reported
    according weigh balance lasts cost price measure turned switched match matches doing suggest
    suggesting indicating sitting standing lying"""
    # What is looked at, and what is asked for
    """ image picture photo photograph scene shot chart graph plot figure diagram document page text
    receipt invoice form data information provided answer final option choice question result value
    amount number num quantity altogether overall color side hand kind type name time explanation
    reasoning"""
    # Manner, which leaves the claim as it is
    """ sure okay ok well hmm certainly definitely absolutely clearly obviously indeed actually
    really exactly precisely just only simply likely probably apparently currently closely carefully
    mostly mainly primarily predominantly correct confident course great good please completely
    entirely fairly pretty quite very straight thanks any now again then"""
)
"""Words that carry an answer and add nothing to it: "I think it is ... in this picture"."""

SPECIFIC = _words(
    "sitting standing lying written printed painted dated total due balance cost price name color"
)
"""These carry an answer too, unless they take the place of what the question asked."""

YES = _words("yes yeah yep yup true affirmative correct absolutely definitely indeed")
NO = _words("no nope nah false negative incorrect")
NEGATIONS = _words(
    "no not never none neither nor nothing without except wrong incorrect false unlikely hardly"
)
HEDGES = _words("or maybe perhaps possibly possible might may could either alternatively")
CONDITIONS = _words("if unless whether assuming suppose supposing depending depends otherwise")
CONTRASTS = _words("but however although though yet instead rather")
ADDITIONS = _words("also another plus too additionally additional more")
CONCLUSIONS = _words("so therefore thus hence")
REASONS = _words("because since which while whereas")
PLACES = _words(
    """in on at under over above below beneath underneath behind beside between near next inside
    outside against along across around left right top bottom front"""
)
QUALIFIERS = _words(
    """before after than less fewer least most almost nearly up down previous previously former
    formerly originally initially earlier other opposite usually typically often sometimes each
    every half twice double per excluding minus off toy fake mistaken claim claims some 1st"""
)
"""Words that make a sentence about something other than what was asked."""
_OPPOSED = """on off, open closed, open shut, left right, above below, over under, up down,
    top bottom, inside outside, indoors outdoors, full empty, wet dry, day night, sitting standing,
    higher lower, more fewer, more less, greater less, larger smaller, taller shorter,
    closer farther, increase decrease, increasing decreasing, before after, same different"""
SUBJECTS = _words("person people player animal vehicle object item thing")
SUBJECTS |= _words("logo heading sign label clock bar line slice point")
"""What a reply may call the thing that it was asked about."""
EXTREMES = dict.fromkeys(
    _words("highest largest biggest greatest tallest maximum peak peaked"), "max"
)
EXTREMES |= dict.fromkeys(_words("lowest smallest shortest minimum"), "min")
ALIKE = EXTREMES | {"kid": "child", "lady": "woman", "guy": "man"}
ALIKE |= {"bike": "bicycle", "couch": "sofa", "tv": "television", "plane": "airplane"}
ALIKE |= {"depart": "leave", "begin": "start", "shop": "store", "held": "hold", "worn": "wear"}
"""Alike where they restate a question, though not as answers."""
IMPLIED = {
    "where": _words("parked resting leaning perched hanging mounted seated"),
    "far": _words("away distance"),
    "distance": _words("away"),
    "height": _words("tall high"),
    "length": _words("long"),
    "width": _words("wide"),
    "age": _words("old"),
    "daily": _words("per day"),
    "annual": _words("per year yearly"),
    **{f"{period}ly": _words(f"per {period}") for period in ("hour", "week", "month", "year")},
}
"""A word of a question, and those that it lets a reply use."""
GENDERS = {"he": _words("man boy"), "she": _words("woman girl")}
COLORS = _words("red orange yellow green blue purple pink brown black white gray silver gold tan")
OPPOSITES = {
    pair for some in (*map(_words, _OPPOSED.split(",")), COLORS) for pair in permutations(some, 2)
}
DESCRIPTIONS = COLORS | _words("small large big little tall young bright cute fluffy single")
DESCRIPTIONS |= _words("all vibrant vivid solid wooden ceramic plastic metal leather")
KNOWN = (
    (FRAME | YES | NO | NEGATIONS | HEDGES | CONDITIONS | CONTRASTS | ADDITIONS | CONCLUSIONS)
    | (REASONS | PLACES | QUALIFIERS | ASKING)
    | {"and", "with", "from", "total"}
)

SPELLINGS = {
    "grey": "gray",
    "colour": "color",
    "colours": "colors",
    "coloured": "colored",
    "centre": "center",
    "doughnut": "donut",
    "doughnuts": "donuts",
    "aeroplane": "airplane",
    "racquet": "racket",
    "tyre": "tire",
    "tyres": "tires",
    "kerb": "curb",
    "theatre": "theater",
    "&": "and",
}
SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "k": 10**3, "lakh": 10**5}
SCALES |= {"million": 10**6, "mn": 10**6, "billion": 10**9, "bn": 10**9, "trillion": 10**12}
_CURRENCIES = "$ usd dollar, € eur euro, £ gbp, ¥ jpy yen, ₹ inr rupee, chf, cad, aud, cny yuan"
_MEASURES = """% percent pct percentage, ¢ cent, ° degree, °c celsius, °f fahrenheit,
    mg milligram, g gram, kg kilogram kilo, lb pound, oz ounce, ton, tonne,
    mm millimeter, cm centimeter, m meter, km kilometer,
    inch inches, ft foot feet, yd yard, mi mile, mph, kph kmh, ml milliliter,
    l liter, gal gallon, ms millisecond, sec second, min minute, h hr hour, day, week,
    month, yr year, kb kilobyte, mb megabyte, gb gigabyte, tb terabyte, v volt, w watt,
    kw kilowatt, kwh, hz hertz, cal calorie, kcal"""
UNITS = {
    spelling + plural: names.split()[0]
    for plural in ("s", "")
    for names in f"{_CURRENCIES}, {_MEASURES}".split(",")
    for spelling in names.split()
    if len(spelling) > 1 or not plural
}
"""Each spelling of a unit, with its first. No unit is converted into another."""
CURRENCIES = frozenset(names.split()[0] for names in _CURRENCIES.split(","))
