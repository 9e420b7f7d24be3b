"""The days that a question names."""

from datetime import date, timedelta
from typing import NamedTuple

from ctxmode.lazy import regex

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_MONTH = "|".join(f"{name}|{name[:3]}" for name in _MONTHS if name != "may")
_MAY = r"(?<=[\d,] )may|(?<=\b(?:in|of|on|th|st|nd|rd) )may|may(?=,? \d)"
_NTH = r"(?:st|nd|rd|th)?"
_NUMERAL = r"\d\d?|[一二三]?十?[一二三四五六七八九十]"
_WRITTEN = (
    regex(r"(?<![a-z\d])(?P<year>(?:19|20)\d\d)[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?![\d-])"),
    regex(rf"(?:(?P<year>\d{{4}}) ?年 ?)?(?P<month>{_NUMERAL}) ?月份? ?(?:(?P<day>{_NUMERAL}) ?[号日])?"),
    regex(rf"\b(?P<day>\d\d?){_NTH} (?:of )?(?P<month>{_MONTH}|may)\b(?:,? ?(?P<year>\d{{4}})\b)?"),
    regex(rf"\b(?P<month>{_MONTH}|{_MAY})\b(?: (?P<day>\d\d?){_NTH}\b)?(?:,? ?(?P<year>\d{{4}})\b)?"),
)
_DATE_MARK = regex("|".join((r"\d", "月", *(name[:3] for name in _MONTHS))))  # far quicker to rule out
_DAYS_AGO = {
    **dict.fromkeys(("the day before yesterday", "前天"), (2, 2)),
    **dict.fromkeys(("yesterday", "last night", "昨天", "昨晚"), (1, 1)),
    **dict.fromkeys(("last week", "上周", "上星期", "上个星期"), (13, 1)),
    **dict.fromkeys(("last month", "上个月"), (60, 1)),
}
_RELATIVE = regex("|".join(_DAYS_AGO))
_EPOCH = date(1970, 1, 1)
_YEARS = 5  # searched for a date that names none
_LAST_DAY = (date(9000, 1, 1) - _EPOCH).days


class Period(NamedTuple):
    """A day or a month, with 0 for what was not said, or else a range of days before today."""

    year: int = 0
    month: int = 0
    day: int = 0
    ago: tuple[int, int] | None = None

    def spans(self, today: int) -> list[tuple[int, int]]:
        """The first and last day of each stretch that it may mean, in days since the epoch."""
        if self.ago:
            return [(today - self.ago[0], today - self.ago[1])]
        this_year = (_EPOCH + timedelta(min(max(today, 0), _LAST_DAY))).year
        years = [self.year] if self.year else range(this_year, this_year - _YEARS, -1)
        starts = ((date(year, self.month, 1) - _EPOCH).days for year in years)
        return [(start + self.day - 1,) * 2 if self.day else (start, start + 30) for start in starts]


def period(text: str) -> tuple[Period | None, str]:
    """The first date in a text in plain form, and the text without it."""
    for pattern in _WRITTEN if _DATE_MARK.search(text) else ():
        if match := pattern.search(text):
            year, month, day = (_number(match[part] or "0") for part in ("year", "month", "day"))
            if 1 <= month <= 12 and day <= 31:
                return Period(year, month, day), text.replace(match[0], " ")
    if match := _RELATIVE.search(text):
        return Period(ago=_DAYS_AGO[match[0]]), text.replace(match[0], " ")
    return None, text


def _number(word: str) -> int:
    if word.isdecimal():
        return int(word)
    if word.isascii():
        return next(number for number, name in enumerate(_MONTHS, 1) if name.startswith(word))
    tens, ten, units = word.rpartition("十")
    value = "〇一二三四五六七八九".find
    return 10 * value(tens or "一") * bool(ten) + value(units)
