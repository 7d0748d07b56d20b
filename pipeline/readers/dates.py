"""The dates and times of SPSS and Stata files, which are numbers that only their display format marks.

pyreadstat converts a few formats, leaves the others as measurements, and raises on a missing code such as 99999999.
"""

import re

import numpy as np
import pandas as pd

from partita.schemas.arrays import Floats

_SPSS_DATE = re.compile(r"([AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR)[\d.]*")
_SPSS_TIME = re.compile(r"[DM]?TIME[\d.]*")
_STATA = re.compile(r"%-?(?:t([cCdwmqhyb])|d)")
_STATA_MONTHS = {"m": 1, "q": 3, "h": 6, "y": 12}
_FIRST, _LAST = np.datetime64("0001-01-01"), np.datetime64("9999-12-31")


def as_dates(numbers: Floats, display: str) -> pd.Series | None:
    """The dates or times that a column shows, with a blank beyond the years 1 to 9999. None if it shows numbers."""
    if _SPSS_DATE.fullmatch(display):
        dates = np.datetime64("1582-10-14") + _lengths(1000 * numbers, "ms")
    elif _SPSS_TIME.fullmatch(display):
        times = pd.Series(_lengths(1000 * numbers, "ms"))
        is_time_of_day = not ((numbers < 0) | (numbers >= 86_400)).any()
        return (pd.Timestamp(0) + times).dt.time if is_time_of_day else times
    elif stata := _STATA.match(display):
        if stata[1] == "b":  # Business days, by a calendar that is not in the file.
            return pd.Series(_lengths(numbers, "D"))
        dates = _stata_dates(numbers, stata[1] or "d")
    else:
        return None
    days = dates.astype("datetime64[D]")
    return pd.Series(np.where((days >= _FIRST) & (days <= _LAST), dates, np.datetime64("NaT", "ms")))


def _stata_dates(numbers: Floats, unit: str) -> np.ndarray[tuple[int, ...], np.dtype[np.datetime64]]:
    if unit in _STATA_MONTHS:
        periods = np.floor(numbers) - 1960 * (unit == "y")
        return np.datetime64("1960-01") + _lengths(_STATA_MONTHS[unit] * periods, "M")
    if unit == "w":  # Every year has 52 weeks, of which the first starts on 1 January.
        return np.datetime64("1960") + _lengths(numbers // 52, "Y") + _lengths(numbers % 52 // 1, "W").astype("m8[D]")
    return np.datetime64("1960-01-01") + (_lengths(np.floor(numbers), "D") if unit == "d" else _lengths(numbers, "ms"))


def _lengths(counts: Floats, unit: str) -> np.ndarray[tuple[int, ...], np.dtype[np.timedelta64]]:
    """Counts of a unit of time. One that would overflow is a blank."""
    most = 1e15 if unit == "ms" else 1e7
    return np.where(np.abs(counts) < most, np.round(counts), np.nan).astype(f"timedelta64[{unit}]")
