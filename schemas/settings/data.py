"""The `[data]` table: where the data is, and what its columns mean."""

from itertools import combinations
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, PositiveFloat, field_validator, model_validator

from partita.schemas.settings.section import Section, Several

Value = str | int | float | bool

COLUMN_KEYS = (
    "columns", "exclude", "describe", "id", "sample_weight", "truth",
    "numeric", "nominal", "ordinal", "cyclic", "missing", "valid", "recode",
)  # fmt: skip
"""The settings that name columns."""

NEVER_ANALYSED = ("exclude", "describe", "id", "sample_weight", "truth")
"""The settings whose columns are not analysed."""

RIVALS = (
    *combinations(("numeric", "nominal", "ordinal"), 2),
    *(("cyclic", key) for key in ("nominal", "ordinal")),
    *(("columns", key) for key in NEVER_ANALYSED),
)
"""The pairs of settings that cannot both name a column."""


class DataSettings(Section):
    """Where the data is, and what its columns mean."""

    path: Path | None = Field(default=None, examples=["members.csv"])
    """The table, relative to the analysis file."""
    kind: Literal["table", "dissimilarity"] | None = Field(default=None, examples=["table"])
    """A table of cases (the default), or a square or triangular matrix with names in its first column."""
    columns: Several[str] | None = Field(default=None, examples=[["spend", "visits"]])
    """The columns to analyse. Default: every usable column. Wherever columns are named, "q1:q20" is a range and
    "spend_*" a pattern."""
    exclude: Several[str] = Field(default=(), examples=[["postcode"]])
    """Columns to leave out."""
    describe: Several[str] = Field(default=(), examples=[["age", "region"]])
    """Columns that are profiled by cluster but never clustered. A blank there never costs a row."""
    id: str | None = Field(default=None, examples=["member"])
    """A column of unique names, which stands beside `row` in every output."""
    sample_weight: str | None = Field(default=None, examples=["wt"])
    """A column of sampling weights, which is never clustered. A row of weight 0 is placed, but not fitted."""
    truth: str | None = Field(default=None, examples=["species"])
    """A column of known groups to compare the clusters with. It is never clustered, and never used to choose."""
    by: str | None = Field(default=None, examples=["store"])
    """A column of groups. Each gets a study of its own, in a subfolder, and a line in groups.csv."""
    numeric: Several[str] = Field(default=(), examples=[["rating"]])
    """Columns of numbers, even if they look like bookkeeping or codes, or the file marks them as categories."""
    nominal: Several[str] = Field(default=(), examples=[["branch"]])
    """Columns of categories, even if coded as numbers."""
    ordinal: dict[str, tuple[Value, ...]] = Field(default={}, examples=[{"size": ["S", "M", "L"], "rating": []}])
    """Ordered categories with their levels in order; [] for numeric order."""
    cyclic: dict[str, PositiveFloat] = Field(default={}, examples=[{"hour": 24}])
    """Columns that wrap round, with the length of a full turn."""
    missing: dict[str, Several[Value]] = Field(default={}, examples=[{"age": [999]}])
    """Codes that mean "no value". [] says that a column has none, so that 999 or NA is a value there."""
    valid: dict[str, tuple[float, float]] = Field(default={}, examples=[{"spend": [0, 49.99]}])
    """Closed ranges. A value outside its range is missing."""
    recode: dict[str, dict[Value, Value]] = Field(default={}, examples=[{"branch": {"1": "Riverside"}}])
    """Values to replace, before anything else is done. "" stands for a blank."""
    incomplete: Literal["drop", "impute", "keep"] = "drop"
    """Rows with blanks are dropped, filled in with the median or commonest level, or kept. Auto and mixtures keep
    them unless this is set, and Gower can."""
    least_filled: float | None = Field(default=None, ge=0, le=1, examples=[0.5])
    """The share of its values that a row needs to be filled in or kept. Default: 0.5 under auto, else 0."""
    wild_rows: Literal["fit", "place"] | None = Field(default=None, examples=["place"])
    """A few rows that lie far from all others are fitted, or only placed afterwards. Default: place under auto."""
    rating_scales: bool | None = Field(default=None, examples=[True])
    """Reads words such as Disagree … Agree or Never … Always as ordinal. Default: true under auto."""
    sheet: str | int | None = Field(default=None, examples=["Wave 2"])
    """The workbook's sheet, by name or by number from 1."""
    separator: str | None = Field(default=None, min_length=1, max_length=1, examples=[";"])
    """The character between the cells of a text file. Default: found from the file."""
    decimal: Literal[".", ","] | None = Field(default=None, examples=[","])
    """The decimal mark of numbers written as text. Default: found from the file."""
    encoding: str = "utf-8"
    """The encoding of a text file."""
    header_row: int | None = Field(default=None, ge=0, le=1_000_000, examples=[3])
    """The line that holds the column names, from 1; 0 if there is none. Default: found from the file."""
    footer_rows: int | None = Field(default=None, ge=0, le=1_000_000, examples=[1])
    """Rows of totals or notes to skip at the foot of a text file or sheet; 0 says that all rows are cases."""

    @field_validator("valid")
    @classmethod
    def _ranges_run_upwards(cls, ranges: dict[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
        for name, (low, high) in ranges.items():
            if low > high:
                raise ValueError(f"a range runs upwards: write [{high:g}, {low:g}] for {name!r}")
        return ranges

    @field_validator("recode")
    @classmethod
    def _keys_are_text(cls, recode: dict[str, dict[Value, Value]]) -> dict[str, dict[Value, Value]]:
        """As in TOML and JSON, so that a run is the same when it is repeated from its manifest."""
        return {name: {str(old): new for old, new in pairs.items()} for name, pairs in recode.items()}

    @field_validator("separator")
    @classmethod
    def _can_separate(cls, separator: str | None) -> str | None:
        if separator is not None and (separator in '"\r\n\0' or not separator.isascii()):
            raise ValueError('use an ASCII character other than a quote or a line end, such as ";" or "\\t"')
        return separator

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except (LookupError, ValueError):
            raise ValueError('name a text encoding, such as "utf-8", "cp1252" or "utf-16"') from None
        return encoding

    @model_validator(mode="after")
    def _one_meaning_per_column(self) -> Self:
        for keys in RIVALS:
            first, second = (self.named_in(key) for key in keys)
            if both := sorted(set(first) & set(second)):
                raise ValueError(f"{both[0]!r} is in both `{keys[0]}` and `{keys[1]}`. Remove it from one")
        if self.by is not None and self.kind == "dissimilarity":
            raise ValueError("`by` splits a table of cases, and a given matrix is none. Remove it")
        return self

    def named_in(self, key: str) -> tuple[str, ...]:
        """The names, ranges and patterns under one of `COLUMN_KEYS`."""
        value = getattr(self, key)
        return (value,) if isinstance(value, str) else tuple(value or ())
