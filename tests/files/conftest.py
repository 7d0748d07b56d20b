import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from partita.pipeline.files.folder import write_folder
from partita.schemas.findings import Findings


@pytest.fixture
def awkward():
    """Three rows of every kind of column that a user's table may have, under names that netCDF refuses."""
    day = datetime.date(1500, 1, 2)
    columns = {
        "row": [7, 8, 9],
        "km/h": [0.1 + 0.2, np.nan, -np.inf],
        "km_h": np.array([0.1, 2, 3], np.float32),
        " padded ": pd.array(["007", "", None], "str"),
        "名前": pd.array(["é,ü", "<NA>", 'a"\n'], "string"),
        "": pd.array(["a", None, "b"], "string[python]"),
        ".": pd.array(["a", None, "=b"], pd.ArrowDtype(pa.string())),
        "=sum": pd.Series(["a", None, ""], dtype=object),
        "nul\0": pd.array(["a\0", "\0b", None], "str"),
        3: [True, False, True],
        "half": np.array([0.5, 1, np.nan], np.float16),
        "nullable": pd.array([1, None, 3], "Int8"),
        "full": pd.array([1, 2, 2**64 - 1], "UInt64"),
        "huge": pd.array([2**62 + 1, None, 3], "Int64"),
        "maybe": pd.array([True, None, False], "boolean"),
        "Float": pd.array([1.5, None, 3], "Float64"),
        "arrow int": pd.array([1, None, 3], "int32[pyarrow]"),
        "arrow bool": pd.array([True, None, False], "bool[pyarrow]"),
        "arrow date": pd.array([day, None, day], "date32[pyarrow]"),
        "arrow list": pd.array([[1, 2], None, []], pd.ArrowDtype(pa.list_(pa.int64()))),
        "arrow decimal": pd.array([Decimal("1.50"), None, Decimal(-2)], pd.ArrowDtype(pa.decimal128(5, 2))),
        "arrow levels": pd.arrays.ArrowExtensionArray(pa.array(["a", None, "a"]).dictionary_encode()),
        "size": pd.Categorical(["L", None, "S"], ["S", "M", "L"], ordered=True),
        "coded": pd.Categorical([10, 20, None]),
        "mixed levels": pd.Categorical([1, "a", None]),
        "binned": pd.cut([1, 5, 9], [0, 4, 10]),
        "when": np.array(["9999-12-31", "NaT", "2020-01-01T12:00"], "datetime64[s]"),
        "zoned": pd.to_datetime(["2020-01-01", None, "2020-07-01"]).tz_localize("Europe/Paris"),
        "lasted": pd.to_timedelta([1, None, 3], unit="h"),
        "month": pd.PeriodIndex(["2020-01", None, "2020-03"], freq="M"),
        "mixed": pd.Series([1, "1", 2.5], dtype=object),
        "objects": pd.Series([day, True, Decimal("1.50")], dtype=object),
        "rare": pd.Series([b"\xff", datetime.timedelta(1, 5), datetime.time(1, 2)], dtype=object),
        "blanks": pd.Series([None, np.nan, pd.NA], dtype=object),
        "complex": [1j, 2, 3],
        "sparse": pd.arrays.SparseArray([0, 1, 0]),
    }
    return pd.DataFrame(columns)


@pytest.fixture
def findings():
    names = ["a", "b", "c"]
    square = pd.DataFrame(np.abs(np.subtract.outer([0, 1, 3.5], [0, 1, 3.5])), columns=names)
    square.insert(0, "name", names)
    tables = {
        "clustered": pd.DataFrame({"id": ["007", "=1+1", None, "'x"], "cluster": pd.array([1, 2, None, 1], "Int64")}),
        "solutions": pd.DataFrame({"solution": ["k2", "k3"], "chosen": [True, False], "gap": [0.1, np.nan]}),
        "labels": pd.DataFrame({"row": [1, 2, 4], "k2": [1, 2, 1], "k3": [1, 2, 3]}),
        "ordination": pd.DataFrame({"row": [1, 2, 4], "mds1": [-1.0, 0.0, 1.0]}),
        "loadings": pd.DataFrame({"variable": ["x", "y"], "pc1": [0.6, 0.8]}),
        "dissimilarity": square,
        "agreement": pd.DataFrame({"a": pd.array([], "str"), "ari": np.array([])}),
    }
    details = {"leaves": pd.DataFrame({"leaf": [2, 0, 1]})}
    return Findings(tables, {"k": 2, "gap": None, "name": "é"}, details, {"centres": [[0.1, 2]]}, "if x\r\n")


@pytest.fixture
def write():
    def write(folder, findings, **options):
        defaults = {"netcdf": False, "escape": True, "views": {}, "inputs": []}
        return write_folder(folder, findings, {"format": 2, "seed": 42}, **defaults | options)

    return write


@pytest.fixture
def assert_same():
    def assert_same(found, expected):
        for part in ("tables", "details"):
            assert list(getattr(found, part)) == list(getattr(expected, part))
            for name, table in getattr(expected, part).items():
                pd.testing.assert_frame_equal(getattr(found, part)[name], table, check_exact=True)
        assert (found.summary, found.model, found.rules) == (expected.summary, expected.model, expected.rules)

    return assert_same
