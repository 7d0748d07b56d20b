import numpy as np
import pandas as pd
import pytest

from partita.pipeline.readers import read_table
from partita.schemas.settings import DataSettings
from partita.stages.prepare.cases import prepare


@pytest.fixture(scope="session")
def members():
    """One clean table, which the tests write in every form."""
    rng = np.random.default_rng(8)
    n = 24
    frame = pd.DataFrame(
        {
            "member": [f"{number:03}" for number in range(5, 5 + n)],
            "income": rng.uniform(900, 90_000, n).round(2),
            "share": rng.uniform(0, 1, n).round(3),
            "balance": rng.integers(-3000, 3000, n),
            "region": rng.choice(["Nörd", "South, East", "None", "Na"], n),
            "active": rng.choice(["yes", "no"], n),
        }
    )
    frame.loc[3, "share"] = np.nan
    return frame


@pytest.fixture(scope="session")
def assert_reads_as_members(members):
    expected = prepare(members, accepts=["any"])
    assert expected.cases.shape == (23, 5)

    def check(source, **settings):
        data = DataSettings(**settings)
        table = read_table(source, data)
        prepared = prepare(table, data, accepts=["any"])
        pd.testing.assert_frame_equal(prepared.cases, expected.cases, check_exact=True)
        assert [c.type for c in prepared.columns] == [c.type for c in expected.columns]
        assert prepared.columns[3].levels == ("Na", "None", "Nörd", "South, East")
        assert prepared.total_rows == len(members)
        return table

    return check


@pytest.fixture
def write(tmp_path):
    def to_file(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return to_file
