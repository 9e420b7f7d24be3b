"""How a time is named."""

from ctxmode.language.packs import Pattern

_MONTHS = "january february march april may june july august september october november december"
_COUNTS = "one two three four five six seven eight nine ten eleven twelve"
_DAYS = "monday tuesday wednesday thursday friday saturday sunday"

MONTHS = {name[:3]: number for number, name in enumerate(_MONTHS.split(), 1)}
NUMBERS = {name: number for number, name in enumerate(_COUNTS.split(), 1)} | {"a": 1, "couple": 2, "few": 3}
UNITS = {"day": 1, "week": 7, "month": 30, "year": 365}
WEEKDAYS = {name: number for number, name in enumerate(_DAYS.split())} | {"weekend": 5}
DAYS_AGO = {
    "the day before yesterday": (2, 2),
    "yesterday": (1, 1),
    "last night": (1, 1),
    "this morning": (0, 0),
    "last week": (13, 1),
    "last month": (60, 1),
    "last year": (730, 1),
}

_MONTH = "|".join(f"{name}|{name[:3]}" for name in _MONTHS.split() if name != "may")
_MAY = r"(?<=\b(?:in|of|on) )may|may(?=,? \d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?:,? ?(?P<year>\d{4})\b)?"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(NUMBERS)})(?: of)?"
_UNIT = rf"(?P<unit>{'|'.join(UNITS)})s?"

ANY = Pattern(  # far quicker to rule out than the others
    rf"\d|day|week|month|year|night|morning|\b(?:{_MONTH}|may)\b", yes=["on Friday", "in May"], no=["the market"]
)
TIME = Pattern(
    r"\b(?:when|how long|ago|dates?|tomorrow|\w*days?|weeks?|months?|years?)\b",
    yes=["days left?"],
    no=["the blue sofa"],
)
DAY_MONTH = Pattern(
    rf"\b{_DAY} (?:of )?(?P<month>{_MONTH}|may)\b{_YEAR}", yes=["3 March", "the 3rd of May, 2024"], no=["3 marchers"]
)
MONTH_DAY = Pattern(
    rf"\b(?P<month>{_MONTH}|{_MAY})\b(?: {_DAY}\b)?{_YEAR}", yes=["March 3rd", "in May", "Oct 2023"], no=["I may go"]
)
AGO = Pattern(rf"\b{_COUNT} {_UNIT} (?:ago|back)\b", yes=["two weeks ago", "a couple of days back"], no=["weeks ago"])
WITHIN = Pattern(
    rf"\b(?:the last|past) (?:{_COUNT} )?{_UNIT}\b", yes=["in the past month", "the last 3 days"], no=["the last word"]
)
WEEKDAY = Pattern(
    rf"\b(?:(?P<last>last|past)|on|this|the) (?P<day>{'|'.join(WEEKDAYS)})\b",
    yes=["on Monday", "last weekend"],
    no=["on Mondays", "next Friday"],
)
NAMED = Pattern("|".join(DAYS_AGO), yes=["yesterday", "last week"], no=["tomorrow"])
