import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

from partita.pipeline.readers import read_table
from partita.schemas.errors import Refusal
from partita.schemas.settings import DataSettings
from partita.stages.prepare import triangle
from partita.stages.prepare.cases import prepare
from partita.stages.prepare.matrix import prepare_matrix

MATRIX = DataSettings(kind="dissimilarity")
SORTED = [[0, 4, 5.5, 3], [4, 0, 6, 2], [5.5, 6, 0, 7], [3, 2, 7, 0]]
FORMS = {
    "square": "name,D,B,A,C/D,0,2,3,7/B,2,0,4,6/A,3,4,0,5.5/C,7,6,5.5,0",
    "no corner": "D,B,A,C/D,0,2,3,7/B,2,0,4,6/A,3,4,0,5.5/C,7,6,5.5,0",
    "header alone": "D,B,A,C/0,2,3,7/2,0,4,6/3,4,0,5.5/7,6,5.5,0",
    "title": "Distances//,D,B,A,C/D,0,2,3,7/B,2,0,4,6/A,3,4,0,5.5/C,7,6,5.5,0",
    "columns in another order": ",A,B,C,D/D,3,2,7,0/B,4,0,6,2/A,0,4,5.5,3/C,5.5,6,0,7",
    "other names in the header": ",V1,V2,V3,V4/D,0,2,3,7/B,2,0,4,6/A,3,4,0,5.5/C,7,6,5.5,0",
    "dashes on the diagonal": ",D,B,A,C/D,-,2,3,7/B,2,-,4,6/A,3,4,-,5.5/C,7,6,5.5,-",
    "lower": ",D,B,A,C/D,0,,,/B,2,0,,/A,3,4,0,/C,7,6,5.5,0",
    "lower, short lines": ",D,B,A,C/D,0/B,2,0/A,3,4,0/C,7,6,5.5,0",
    "lower, no diagonal": ",D,B,A,C/D/B,2/A,3,4/C,7,6,5.5",
    "lower, as R prints it": ",D,B,A/B,2,,/A,3,4,/C,7,6,5.5",
    "lower, decimal commas": ";D;B;A;C/D;0/B;2;0/A;3;4;0/C;7;6;5,5;0",
    "upper": ",D,B,A,C/D,0,2,3,7/B,,0,4,6/A,,,0,5.5/C,,,,0",
    "upper, no diagonal": ",B,A,C/D,2,3,7/B,,4,6/A,,,5.5",
    "upper, short lines": ",D,B,A,C/D,0,2,3,7/B,0,4,6/A,0,5.5/C,0",
    "upper, short lines, no diagonal": ",D,B,A,C/D,2,3,7/B,4,6/A,5.5/C",
}


@pytest.fixture
def matrix_file(write):
    return lambda lines: write(lines.replace("/", "\n") + "\n")


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_matrix(form, matrix_file):
    given = prepare_matrix(read_table(matrix_file(FORMS[form]), MATRIX))
    assert given.matrix.values.tolist() == SORTED
    assert given.matrix.object.values.tolist() == ["A", "B", "C", "D"]
    assert given.order.tolist() == [2, 1, 3, 0]
    assert given.notices == ()


@pytest.mark.parametrize("form", FORMS)
def test_a_matrix_is_not_taken_for_a_table(form, matrix_file):
    with pytest.raises(Refusal, match='kind = "dissimilarity"'):
        prepare(read_table(matrix_file(FORMS[form])))


def test_a_table_can_be_confirmed(matrix_file):
    data = DataSettings(kind="table")
    assert prepare(read_table(matrix_file(FORMS["square"]), data), data).cases.shape == (4, 4)


def test_a_triangle_with_no_header(matrix_file):
    path = matrix_file("D,0/B,2,0/A,3,4,0/C,7,6,5.5,0")
    with pytest.raises(Refusal, match="header_row = 0"):
        read_table(path, MATRIX)
    table = read_table(path, DataSettings(kind="dissimilarity", header_row=0))
    assert prepare_matrix(table).matrix.values.tolist() == SORTED


def test_frames_arrays_and_other_files(tmp_path):
    frame = pd.DataFrame(SORTED, index=[11, 25, 32, 47], columns=[11, 25, 32, 47])
    frame.to_excel(tmp_path / "d.xlsx")
    frame.to_csv(tmp_path / "d.csv")
    frame.rename(columns=str).to_parquet(tmp_path / "d.parquet")
    for source in (frame, *tmp_path.iterdir()):
        matrix = prepare_matrix(read_table(source, MATRIX)).matrix
        assert (matrix.values.tolist(), matrix.object.values.tolist()) == (SORTED, ["11", "25", "32", "47"])
    assert prepare_matrix(read_table(np.array(SORTED), MATRIX)).matrix.values.tolist() == SORTED


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (",A,B,C/A,0,1,2/B,1,0,3/C,2,4,0", "row 'C', column 'B' is 4, but 3 the other way"),
        (",A,B,C/A,0/B,-1,0/C,2,3,0", "row 'B', column 'A' is -1.* negative"),
        (",A,B,C/A,0,,/B,1,0,/C,,3,0", "row 'C', column 'A' is blank"),
        (",A,B,C/A,0,1,2/B,1,0,/C,2,3,0", "row 'B', column 'C' is blank"),
        (",A,B,C/A,1/B,.5,1/C,.2,.3,1", "row 'A', column 'A' is 1.* similarities"),
        (",A,B,C/A,0/B,inf,0/C,2,3,0", "row 'B', column 'A' is inf"),
        (",A,B,C/A,0/B,far,0/C,2,3,0", "Row 2 of column 'A' holds 'far'"),
        (",A,B,C/A,0/B,1,0/A,2,3,0", "Rows 1 and 3 .* both hold 'A'"),
        (",B,A,X/A,0,1,2/B,1,0,3/C,2,3,0", "column 'X' but no such line"),
        ("name,x,y/A,1,2/B,3,4/C,5,6/D,7,8", "4 lines and 2 columns"),
    ],
)
def test_a_refusal_names_the_cell(lines, message, matrix_file):
    with pytest.raises(Refusal, match=message):
        prepare_matrix(read_table(matrix_file(lines), MATRIX))


def test_rounding_is_no_asymmetry_and_no_breach():
    d = squareform(pdist(np.arange(20)[:, None] / 10)) + np.tri(20) * 1e-15
    given = prepare_matrix(pd.DataFrame(d))
    assert np.array_equal(given.matrix.values, given.matrix.values.T)
    assert not given.matrix.values.diagonal().any()
    assert given.notices == ()


@pytest.mark.parametrize("n", [3, 16, 35])
def test_the_worst_triple_is_that_of_brute_force(n):
    d = squareform(np.random.default_rng(n).uniform(0, 1, n * (n - 1) // 2))
    d[0, 1] = d[1, 0] = d[0, 2] + d[2, 1] + 0.01
    triples = (t for t in itertools.permutations(range(n), 3) if t[0] < t[2])
    a, b, c = max(triples, key=lambda t: d[t[0], t[2]] - d[t[0], t[1]] - d[t[1], t[2]])
    names = [f"o{number:02}" for number in range(n)]
    (notice,) = prepare_matrix(pd.DataFrame(d, names, names)).notices
    assert notice.code == "not_metric"
    assert f"worst for {names[a]}, {names[b]} and {names[c]}" in notice.message


def test_a_large_matrix_says_that_not_all_triples_were_tried(monkeypatch):
    monkeypatch.setattr(triangle, "_ALL_TRIPLES_UP_TO", 10)
    d = squareform(pdist(np.arange(30.0)[:, None], "sqeuclidean"))
    assert "of the triples tried" in prepare_matrix(pd.DataFrame(d)).notices[0].message


def test_a_single_precision_matrix_is_symmetric_enough():
    x = np.random.default_rng(0).normal(size=(40, 3)).astype(np.float32)
    x[1] = x[0]
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    cosine = 1 - x @ x.T
    cosine[2, 3] = np.nextafter(cosine[3, 2], np.float32(9))
    cosine[0, 1] = -1e-7
    given = prepare_matrix(read_table(cosine, MATRIX))
    np.testing.assert_allclose(given.matrix, cosine[np.ix_(given.order, given.order)], atol=1e-6)
    assert prepare_matrix(np.abs(x[:, :1] - x[:, 0])).notices == ()


@pytest.mark.parametrize("measure", [np.corrcoef, np.cov])
@pytest.mark.parametrize("names", [None, list("uvwxyz")])
def test_a_matrix_of_similarities_is_not_taken_for_a_table(measure, names):
    square = pd.DataFrame(measure(np.random.default_rng(0).normal(size=(6, 20))).round(3), index=names)
    for frame in (square, square.where(np.tri(6, dtype=bool))):
        with pytest.raises(Refusal, match="kind"):
            prepare(frame.reset_index(drop=names is None))


@pytest.mark.parametrize("value", [0.01, 99])
def test_one_wrong_cell_is_found_although_not_all_triples_are_tried(monkeypatch, value):
    monkeypatch.setattr(triangle, "_ALL_TRIPLES_UP_TO", 10)
    d = squareform(pdist(np.arange(200.0)[:, None]))
    d[31, 44] = d[44, 31] = value
    assert [notice.code for notice in prepare_matrix(pd.DataFrame(d)).notices] == ["not_metric"]
