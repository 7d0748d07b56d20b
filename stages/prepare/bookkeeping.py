"""Tells bookkeeping from measurements and categories. `RULES` is the one place where that is decided.

A rule asks for a name and for values that fit it, since neither is enough alone: `weight` may be a body weight,
and 2021 a price. No rule looks at the order of the rows.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from unicodedata import normalize

import numpy as np
import pandas as pd

from partita.schemas.arrays import Floats, Ints
from partita.schemas.table import Table
from partita.stages.prepare.spelling import matching
from partita.stages.prepare.variables import Variable

_FEWEST_TO_JUDGE = 5
_FEWEST_FOR_GAPS = 20
_SECONDS = (6e8, 4e9)  # Since 1970: from 1989 to 2096.
_DAYS = (25_000, 60_000)  # A spreadsheet's day numbers: from 1968 to 2064.


class ColumnFacts:
    """What a rule may ask about a column. Each answer is worked out when it is first needed."""

    def __init__(self, variable: Variable, table: Table) -> None:
        self.variable, self.table, self.name = variable, table, variable.column.name
        self.low, self.high, self.filled, _ = variable.extent
        self.is_number = variable.column.keeps_numbers and self.filled > 0

    @cached_property
    def numbers(self) -> Floats:
        return self.variable.numbers[~np.isnan(self.variable.numbers)]

    @cached_property
    def tally(self) -> Ints:
        """How many cells hold each distinct value, in the order of the values."""
        entries = self.variable.entries
        return np.unique(self.numbers, return_counts=True)[1] if entries is None else entries.counts[entries.filled]

    def within(self, low: float, high: float = np.inf) -> bool:
        return self.is_number and low <= self.low and self.high <= high

    def whole(self, low: float = -np.inf, high: float = np.inf) -> bool:
        return self.within(low, high) and bool((self.numbers == np.floor(self.numbers)).all())

    def distinct(self, share: float = 1) -> bool:
        return len(self.tally) >= share * self.tally.sum()

    def distinct_text(self, share: float) -> bool:
        return self.variable.column.type == "nominal" and len(self.tally) >= _FEWEST_TO_JUDGE and self.distinct(share)

    def spelt(self, pattern: str) -> bool:
        """Whether most cells are text in which the pattern is found."""
        entries = self.variable.entries
        return entries is not None and entries.mostly(matching(entries.text, pattern))

    def counts_rows(self) -> bool:
        """Distinct whole numbers that fill their range or, in a longer table, most of the range from 0."""
        is_full = self.filled >= _FEWEST_TO_JUDGE and self.high - self.low + 1 == self.filled
        has_gaps = _FEWEST_FOR_GAPS <= self.filled <= self.high <= 1.5 * self.filled and self.low >= 0
        return (is_full or has_gaps) and self.whole() and self.distinct()

    def restarts(self) -> bool:
        """The row numbers of several tables, one below another: from 0 or 1, and none commoner than a lower one."""
        if not (self.low in (0, 1) and self.high >= _FEWEST_TO_JUDGE and self.whole()):
            return False
        return len(self.tally) == self.high - self.low + 1 and bool((np.diff(self.tally) <= 0).all())

    def is_r_row_name(self) -> bool:
        """R's read.csv calls a first column with no name X, and one before that X.1. A coordinate X has a Y."""
        names = self.table.cells.columns
        has_partner = self.name == "X" and ("Y" in names or ("y" in names and "x" not in names))
        if has_partner or not re.fullmatch(r"X(\.\d)?", self.name) or not names[0].startswith("X"):
            return False
        return self.whole(0) and (self.restarts() or (self.filled >= _FEWEST_TO_JUDGE and self.distinct(0.9)))

    def spells_dates(self) -> bool:
        """202401, 20240131, or such a day with its hours, minutes and seconds."""
        for digits, form in ((6, "%Y%m"), (8, "%Y%m%d"), (12, "%Y%m%d%H%M"), (14, "%Y%m%d%H%M%S")):
            if self.high >= 190_001 and self.whole(1900 * 10 ** (digits - 4), 2100 * 10 ** (digits - 4)):
                spelt = np.unique(self.numbers).astype(np.int64).astype(str)
                return (
                    self.filled >= _FEWEST_TO_JUDGE and not pd.to_datetime(spelt, format=form, errors="coerce").hasnans
                )
        return False

    def counts_seconds(self) -> bool:
        """Seconds since 1970, or their thousandths, millionths or billionths."""
        return any(self.within(_SECONDS[0] * parts, _SECONDS[1] * parts) for parts in (1, 1e3, 1e6, 1e9))

    def averages_one(self) -> bool:
        """Sampling weights are scaled to a mean of 1, or to a sum of 1."""
        return self.within(0) and (abs(self.numbers.mean() - 1) < 0.15 or abs(self.numbers.sum() - 1) < 1e-3)


@dataclass(frozen=True)
class Exclusion:
    """A column is left out if its name, as `words` gives it, matches `names` and its values pass `test`.

    A rule without `names` holds under any name, for whole numbers and text.
    """

    reason: str
    names: str | None
    test: Callable[[ColumnFacts], bool]


ADDED = "added by an earlier run"
EMPTY = "empty"
MOSTLY_BLANK = "over half blank"
IDENTIFIER = "an identifier"
COUNTER = "an identifier (a row counter)"
ROW_NAMES = "an identifier (row names)"
FREE_TEXT = "text that is nearly all distinct"
DATES = "dates or times"
POSTCODE = "a postcode"
PHONE = "a phone number"
WAVE = "the survey's year or wave"
PARADATA = "the survey software's own record"
WEIGHT = "a sampling weight, for `sample_weight`"

_ID = r"id( .*)?|(.* )?(uuid|guid|identifier|(u|p|cust|customer|user|case|resp|subj|member|row|person|hh)?id)"
_SERIAL = (
    r"unnamed 0|(.* )?(no|nr|num|number|key|code|ref|serial|seqn|\w*nummer|numero|codigo|codice|lfdn)|row|obs"
    r"|case|record|subject|respondent|participant|patient|member|customer|account|client|user|employee|student"
    r"|household|site|plot|quadrat|transect|station|sample"
)
_ROW_NAMES = r"row ?(names?|labels?|index|numbers?|num|nr|no)|(index )?level 0|rn"
_NO_NAME = re.compile(r"unnamed_1|(?i:unnamed\W* ?0([._]\d+)?(_[xy])?)|\.\.\.1|_c0|#")
_POSTCODE = (
    r"(?!.*\b(by|per|in|of)\b)(.* )?(zip|zip ?code|post(al)? ?code|postal|pin ?code|plz|postleitzahl|post ?(nr|nummer)"
    r"|postinumero|(code|codigo|codice|cod) postale?|kod pocztowy|psc|npa|cep|zcta|fips)( 0| code)?"
)
_PHONE = (
    r"(.* )?(\w*phone|tel|tele?fon\w*|telefoon\w*|mobile?|mobil(nr|nummer)|cell|fax|handy\w*|portable|movil|celular"
    r"|cellulare|whats ?app|msisdn|contact)( (no|nr|num|number|home|work|0))?"
)
_YEAR = r"year|yr|jahr|annee|ano|anno|jaar|aar|ar|rok|vuosi|год"
_SURVEY = (
    r"survey|svy|interview|int|study|sample|sampling|data|collection|census|wave|panel|field ?work|visit|obs"
    r"|observation|report|reporting|reference|ref|fiscal|financial|calendar|school|academic|s|i|f"
    r"|erhebungs?|befragungs?|umfrage|berichts?|enquete|encuesta|indagine|pesquisa"
)
_WAVE = r"wave|welle|vague|ola|onda|ondata|round|essround|sweep"
_DATE = r"date|datetime|timestamp|dob|birthdate|birthday|\w*datum|fecha|zeitstempel|yyyymmdd"
_EVENT = r"created|updated|modified|submitted|recorded|started|ended|completed|registered|joined|signup|day|data|dt"
_WEIGHT = r"weights?|weighting|wt|wgt|wght|wgts|gewicht|poids|pond|peso|vikt|vekt|waga"
_OF_WEIGHTS = rf"{_SURVEY}|final|case|person|resp|norm\w*|scaled|adj\w*|trim\w*|total|main|base|nat|country|demo\w*|w|0"
_EXPORTED = ("ResponseId", "RecordedDate", "Collector ID", "submitdate")  # Qualtrics, SurveyMonkey, LimeSurvey
_PARADATA = (
    r"status|progress|finished|duration in seconds|location (lat|long)itude|distribution channel|user language"
    r"|ipaddress|ip address|recipient .*|external reference|q (recaptcha|relevant).*|.* (first|last) click"
    r"|.* page submit|.* click count|lastpage|startlanguage|seed|interviewtime"
)
_SAMPLING_WEIGHT = (
    r"(.* )?(sampl(e|ing)|survey|svy|design|post ?strat\w*|rak(ed|ing)|rim|probability|expansion|replicate|pop"
    r"|population|household|hh|respondent|panel|longitudinal) ?(weight|wg?h?t)s?( 0)?"
    r"|(.* )?(weight(ing)? (factor|var\w*)|expansion factor|factor( de)? expansion)|peso (amostral|muestral)"
    r"|([pdaf]|an)weight|pspwght|fnlwgt|(final|per)wt|repwt 0|wtss(all|nr)?|wt(mec|int) 0 yr|wtfa|p?wgtp|llcpwt|ipt?w"
    r"|gewichtung(sfaktor)?|hochrechnungsfaktor|ponderation|ponderador|fexp|weegfactor"
)


def _of_the_survey(what: str) -> str:
    return rf"(({_SURVEY}) ?)*({what})( (of|de|der|d|da|la|l|the|{_SURVEY}|no|nr|num|number))*"


RULES = (
    Exclusion(PARADATA, _PARADATA, lambda c: any(name in c.table.cells for name in _EXPORTED)),
    Exclusion(DATES, None, lambda c: c.variable.looks_like == "dates" or c.spells_dates()),
    Exclusion(
        DATES, rf"(?!.*\b(to date|since|until)\b)(.* )?({_DATE})( .*)?", lambda c: c.within(1) and c.high > 10_000
    ),
    Exclusion(DATES, rf"(.* )?({_EVENT}|at|on|start|end)", lambda c: c.whole(*_DAYS) and c.high - c.low < 10_000),
    Exclusion(
        DATES,
        rf"(.* )?({_EVENT}|at|on|start|end|\w*time|ts|epoch|unix|utc|login|seen)( .*)?",
        ColumnFacts.counts_seconds,
    ),
    Exclusion(POSTCODE, _POSTCODE, lambda c: (c.whole(0, 1e9) and c.high >= 1000) or c.spelt(r"\d\d\d|\pL\d.*\d")),
    Exclusion(POSTCODE, "cap|cp", lambda c: c.whole(1000, 99_999) and c.high >= 10_000 and not c.distinct()),
    Exclusion(
        PHONE, _PHONE, lambda c: (c.whole(0) and float(np.median(c.numbers)) >= 1e6) or c.spelt(r"(\d\D{0,2}){7}")
    ),
    Exclusion(WAVE, _of_the_survey(f"{_YEAR}|fy|{_WAVE}"), lambda c: c.whole(1800, 2100) or c.spelt(r"(19|20)\d\d")),
    Exclusion(WAVE, _of_the_survey(_WAVE), lambda c: c.whole(0, 50) or c.spelt(r"\d")),
    Exclusion(WEIGHT, _SAMPLING_WEIGHT, lambda c: c.within(0)),
    Exclusion(WEIGHT, rf"(({_OF_WEIGHTS}) ?)*({_WEIGHT})( ({_OF_WEIGHTS}))*", ColumnFacts.averages_one),
    Exclusion(IDENTIFIER, _ID, lambda c: c.whole() or c.distinct_text(0.5)),
    Exclusion(COUNTER, None, ColumnFacts.counts_rows),
    Exclusion(ROW_NAMES, _ROW_NAMES, ColumnFacts.whole),
    Exclusion(ROW_NAMES, r"unnamed 0.*|0|c 0|", lambda c: bool(_NO_NAME.fullmatch(c.name)) and c.whole()),
    Exclusion(ROW_NAMES, r"x( 0)?", ColumnFacts.is_r_row_name),
    Exclusion(ROW_NAMES, r"index|idx", lambda c: c.restarts() or (c.whole() and c.distinct(0.9))),
    Exclusion(IDENTIFIER, _SERIAL, lambda c: c.whole() and c.distinct()),
    Exclusion(FREE_TEXT, None, lambda c: c.distinct_text(0.9)),
)
"""The first rule that a column meets gives the reason."""

_NAMES = [rule.names if rule.names is None else re.compile(rule.names) for rule in RULES]
_ADDED_NAME = re.compile(
    r"(cluster(_(name|silhouette|confidence|distance|unusual|probability))?|BC\d+_k\d+|(cv_)?predicted)(_input)*"
)
_DIGITS = re.compile(r"\d+")


def words(name: str) -> str:
    """A name as lower-case words without accents, and 0 for any number: "AñoVisita12" is "ano visita 0"."""
    plain = re.sub("[\u0300-\u036f]", "", normalize("NFKD", name))
    return " ".join(re.findall(r"[^\W\d_]+|0", re.sub(r"\d+", "0", re.sub("(?<=[a-z])(?=[A-Z])", " ", plain)).lower()))


@lru_cache(maxsize=1024)  # The names of a wide table differ mostly in their digits.
def _rules_for(name: str, has_fractions: bool) -> list[Exclusion]:
    said = words(name)
    pairs = zip(RULES, _NAMES, strict=True)
    return [rule for rule, names in pairs if (not has_fractions if names is None else names.fullmatch(said))]


def reason_to_leave_out(variable: Variable, table: Table) -> str | None:
    """Why the column is not analysed unless it is named. A type in the settings overrules every rule."""
    column, rows = variable.column, len(variable.numbers)
    if _ADDED_NAME.fullmatch(column.name):
        return ADDED
    if 2 * (blanks := variable.blanks) > rows:
        return EMPTY if blanks == rows else MOSTLY_BLANK
    if variable.typed_by_user:
        return None
    if column.name == table.weight:
        return WEIGHT
    has_fractions = variable.entries is None and variable.extent.high % 1 > 0
    if not (rules := _rules_for(_DIGITS.sub("0", column.name), has_fractions)):
        return None
    evidence = ColumnFacts(variable, table)
    return next((rule.reason for rule in rules if rule.test(evidence)), None)


def holds_years(variable: Variable) -> bool:
    """Whether the column's numbers are calendar years, such as those of a year of birth."""
    if not 1000 <= variable.extent.low <= variable.extent.high <= 2200:
        return False
    return bool(
        re.search(rf"\b(\w*(year|jahr|jaar)\w*|{_YEAR}|fy|yob|born|built|founded)\b", words(variable.column.name))
    )
