import io
import subprocess
import sys
import threading
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pydantic
import pytest
import xarray as xr
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

from partita.cache.keys import token


def assert_all_differ(values):
    tokens = [token(value) for value in values]
    assert tokens == [token(value) for value in values]
    assert [value for value, one in zip(values, tokens, strict=True) if tokens.count(one) > 1] == []


def assert_all_same(values):
    assert len({token(value) for value in values}) == 1


def test_plain_values_differ_by_type_and_content():
    assert_all_differ(
        [
            *(None, 1, 1.0, True, "1", b"1", 0.0, -0.0, np.float32(1), np.int64(1), Decimal(1), Path("1")),
            *([1], (1,), {1}, range(1, 2), {1: 1}, [[1], 2], [1, [2]], ["a,b"], ["a", "b"], "['a']"),
            *({"a": 1, "b": 2}, {"b": 2, "a": 1}, np.add, np.multiply, np.mean, np.median, min, max),
        ]
    )


def test_sharing_and_the_order_of_a_set_do_not_count():
    array = np.arange(3)
    assert_all_same([[array, array], [array, array.copy()]])
    assert_all_same([{0, 8, 16}, {16, 8, 0}])


def test_an_arrays_layout_does_not_count():
    x = np.random.default_rng(0).normal(size=(400, 300))
    assert_all_same([x, np.asfortranarray(x), np.repeat(x, 2, axis=1)[:, ::2], x[::-1].copy()[::-1]])
    assert_all_same([np.array([np.nan, 1]), np.array([-np.nan, 1])])


def test_arrays_differ_by_shape_type_mask_and_any_cell():
    x = np.zeros(200_000)
    last = np.append(x[1:], 5e-324)
    masked = [np.ma.array([1, 2], mask=mask) for mask in ([0, 1], [1, 0])]
    empty = [x[:0], np.zeros((0, 2)), np.array(0.0)]
    texts = [np.array(["a", "b"]), np.array(["a", "b"], object), np.array(["a", "b"], "T")]
    assert_all_differ([x, -x, last, x.view(np.int64), x.reshape(2, -1), *masked, *empty, *texts])


def test_equal_frames_share_a_token_however_they_were_built():
    columns = {"a": [1.5, np.nan, 3.0], "b": [4.0, 5.0, 6.0], "t": ["é", None, "zz"], "n": [1, 2, 3]}
    whole = pd.DataFrame(columns)
    grown = pd.DataFrame(index=[0, 1, 2])
    for name, values in columns.items():
        grown[name] = values
    assert_all_same(
        [
            whole,
            grown,
            pd.concat([whole[:1], whole[1:]]),
            pd.concat([whole, whole])[3:],
            whole[::-1][::-1],
            whole.astype({"t": pd.StringDtype("python", np.nan)}),
            pd.read_csv(io.StringIO(whole.to_csv(index=False))),
        ]
    )


def test_a_wide_frame_goes_by_its_cells_and_not_its_blocks():
    values = np.arange(300.0).reshape(3, 100)
    whole, by_column = pd.DataFrame(values, copy=False), pd.concat(map(pd.Series, values.T.copy()), axis=1)
    assert token(whole) == token(by_column)
    by_column.iloc[1, 70] = -1
    assert len({token(whole), token(by_column), token(whole.astype(int))}) == 3


def test_what_lies_under_a_blank_does_not_count():
    blank = np.array([False, True])
    assert_all_same([pd.Series(pd.arrays.IntegerArray(np.array([1, hidden]), blank)) for hidden in (0, 7)])
    texts = [
        pa.LargeStringArray.from_buffers(
            2, pa.py_buffer(np.array([0, 1, len(text)])), pa.py_buffer(text), pa.py_buffer(b"\1")
        )
        for text in (b"a", b"ahidden")
    ]
    assert_all_same([pd.Series(pd.arrays.ArrowExtensionArray(text)) for text in texts])


def test_frames_differ_by_names_index_and_order():
    frame = pd.DataFrame({"a": [1, 2], "b": [3, 4]})
    noted = frame.copy()
    noted.attrs["unit"] = "m"
    assert_all_differ(
        [
            *(frame, noted, frame[["b", "a"]], frame[::-1], frame["a"], frame["a"].rename("b"), frame[:0]),
            *(frame.set_axis(["a", "c"], axis=1), frame.set_axis(["a", "a"], axis=1), frame.set_axis([1, 2])),
            *(frame.rename_axis("row"), frame.set_index(["a", "b"]), frame.set_index(["b", "a"])),
        ]
    )


def test_columns_differ_by_type_and_content():
    days = pd.to_datetime(["2020-01-01", None])
    columns = [
        *(pd.array([1, 2], dtype) for dtype in ("int64", "int32", "float64", "Int64", "int64[pyarrow]")),
        *(pd.array(values, "Int64") for values in ([1, None], [None, 1], [1, 0], [None, None])),
        *(pd.array(values, "str") for values in (["ab", "c"], ["a", "bc"], ["a", ""], ["a", None], ["", ""])),
        *(pd.array(values, "str") for values in ([None, None], ["a", "nan"], [])),
        *(np.array(values, object) for values in ([1, 2], ["1", "2"], [1, "2"], [1.0, 2], [True, 2])),
        *(np.array(["a", other], object) for other in (None, np.nan, pd.NA, "\ud800", "\ud801")),
        *(pd.Categorical(["a", "b"], levels) for levels in (["a", "b"], ["b", "a"], ["a", "b", "c"])),
        pd.Categorical(["a", "b"], ordered=True),
        *(days, days.tz_localize("UTC"), days.tz_localize("UTC").tz_convert("Asia/Tokyo"), days - days[0]),
        *(days.to_period("D"), days.to_period("M"), pd.interval_range(0, 2), pd.interval_range(1, 3)),
        *(np.array([0.0, 1]), np.array([-0.0, 1]), np.array([np.nan, 1])),
    ]
    assert_all_differ([pd.Series(column, dtype=column.dtype).to_frame() for column in columns])


def test_labelled_arrays_go_by_content():
    x = xr.DataArray(np.arange(6.0).reshape(2, 3), {"k": [2, 3], "v": list("abc")}, ("k", "v"), name="x")
    rebuilt = xr.DataArray(np.asfortranarray(x), dims=("k", "v"), name="x")
    assert_all_same([x, rebuilt.assign_coords(v=list("abc")).assign_coords(k=range(2, 4))])
    assert_all_differ(
        [
            *(x, x + 1, x.T, x.rename("y"), x.rename(k="j"), x.assign_coords(k=[2, 4]), x.assign_attrs(p=1)),
            *(x.to_dataset(), x.to_dataset().assign_attrs(p=1), xr.DataTree(x.to_dataset())),
            *(xr.DataTree.from_dict({name: x.to_dataset()}) for name in "ab"),
        ]
    )


@dataclass(frozen=True)
class Record:
    name: str
    function: object = None


class Model(pydantic.BaseModel, frozen=True):
    starts: int = 25


def test_records_and_models_go_by_field():
    record = Record("a", lambda x: x + 1)
    assert_all_same([Model(), Model(starts=25)])
    assert_all_same([record, Record("a", lambda x: x + 1)])
    others = [replace(record, name="b"), replace(record, function=lambda x: x + 2)]
    assert_all_differ([record, *others, Model(), Model(starts=1), partial(max, 1), partial(max, 2)])


def test_estimators_go_by_class_and_parameters():
    assert_all_same([KMeans(3), KMeans().set_params(n_clusters=3)])
    seeded = [KMeans(3, random_state=np.random.RandomState(seed)) for seed in (0, 1)]
    assert_all_differ([KMeans(3), KMeans(4), GaussianMixture(3), *seeded])


NOTEBOOK = """
from sklearn.base import BaseEstimator
OFFSET = 10
def helper(x, power=20):
    return helper(x - 1) if x else OFFSET
def scaled(by):
    return lambda x: x * by
twice = scaled(30)
class Base(BaseEstimator):
    level = 40
    @property
    def size(self): return 50
    @staticmethod
    def start(): return 60
class Mine(Base):
    def __init__(self, n_clusters=2):
        super().__init__()
        self.n_clusters = n_clusters
    def fit(self, x):
        return [twice(helper(row)) + 70 for row in x]
"""


def estimator_from(text):
    scope = {"__name__": "__main__"}
    exec(text, scope)
    return scope["Mine"]()


@pytest.mark.parametrize("number", ["10", "20", "30", "40", "50", "60", "70"])
def test_any_edit_that_a_users_class_can_reach_counts(number):
    assert_all_differ([estimator_from(NOTEBOOK), estimator_from(NOTEBOOK.replace(number, "99"))])


WRAPPED = """
import functools, numba, numpy
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
def distance(a, b, power=2): return abs(a - b) ** power + {inner}
class Scaled:
    def __init__(self, by):
        self.by = by
        functools.update_wrapper(self, distance)
    @functools.wraps(distance)
    def method(self, a, b): return self.by * distance(a, b)
values = [
    functools.update_wrapper(functools.partial(distance, power={outer}), distance),
    Scaled({outer}),
    Scaled({outer}).method,
    make_pipeline(FunctionTransformer(distance), KMeans({outer})),
    (functools.cache(distance), {outer}),
    (numba.njit(distance), {outer}),
]
"""


def test_an_edit_behind_a_wrapper_or_in_a_pipeline_counts():
    def tokens(inner, outer):
        scope = {"__name__": "__main__"}
        exec(WRAPPED.format(inner=inner, outer=outer), scope)
        return [token(value) for value in scope["values"]]

    assert tokens(1, 3) == tokens(1, 3)
    assert len({*tokens(1, 3), *tokens(2, 3), *tokens(1, 4)}) == 18


def test_comments_unrelated_code_and_use_do_not_count():
    used = estimator_from(NOTEBOOK)
    used.fit([1]), repr(used), used.get_params()
    assert_all_same([used, estimator_from(f"# A remark.\nunrelated = 1\n{NOTEBOOK}")])


@pytest.mark.parametrize(
    "text",
    [
        "import my_helpers\ndef stage(): return my_helpers.outer()",
        "def stage():\n from my_helpers import outer\n return outer()",
    ],
)
def test_an_edit_to_another_module_of_the_users_counts(text, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    tokens = []
    for result in (1, 2, 1):
        (tmp_path / "my_helpers.py").write_text(f"def inner(): return {result}\ndef outer(): return inner()")
        import_module("my_helpers")
        scope = {"__name__": "__main__"}
        exec(text, scope)
        tokens.append(token(scope["stage"]))
        del sys.modules["my_helpers"]
    assert tokens[0] == tokens[2] != tokens[1]


def test_what_cannot_be_taken_apart_never_matches():
    endless = []
    endless.append(endless)
    for value in (threading.Lock(), endless):
        assert token(value) != token(value)


def test_an_installed_package_counts_by_its_source_too(tmp_path):
    site = tmp_path / "site-packages"
    (site / "mine-1.dist-info").mkdir(parents=True)
    (site / "mine-1.dist-info" / "METADATA").write_text("Name: mine\nVersion: 1\n")
    script = "import mine, partita.cache.keys as keys; print(keys.token(mine.Cut))"

    def token_with(threshold):
        (site / "mine.py").write_text(f"class Cut: threshold = {threshold}")
        return subprocess.check_output([sys.executable, "-B", "-c", script], cwd=site)

    assert token_with(1) == token_with(1) != token_with(2)


def test_every_cell_of_a_wide_table_of_text_counts():
    def table(first, second):
        frame = pd.DataFrame(np.full((2, 100), "a"), dtype="str")
        frame.iloc[1, 70], frame.iloc[0, 71] = first, second
        return frame

    pairs = [("a", "a"), ("aa", ""), ("", "aa"), ("aa", None), ("a", "b")]
    assert len({token(table(*pair)) for pair in pairs}) == len(pairs)
    assert token(table("a", "b")) == token(pd.concat([table("a", "b")[:1], table("a", "b")[1:]]))
