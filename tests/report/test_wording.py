import pytest

from partita.pipeline.report import parts
from partita.pipeline.report.lettering import clipped, numbers_apart
from partita.schemas.bands import SILHOUETTE


@pytest.mark.parametrize(
    ("name", "expected"),
    [("short", "short"), ("satisfaction_q1", "satis…_q1"), ("顧客満足度の総合評価12", "顧客…12")],
)
def test_a_long_name_keeps_both_ends(name, expected):
    assert clipped(name, 9) == expected


@pytest.mark.parametrize(
    "text", ["low رضا| (-2.6)", "رضا 2|: -1.7 (all: 3)", "גיל| < 5 and x >= 1", "x (3)", "رضا، عمر"]
)
def test_a_number_is_kept_apart_from_a_right_to_left_name(text):
    assert numbers_apart(text.replace("|", "")) == text.replace("|", "\N{LEFT-TO-RIGHT MARK}")


def test_rounding_does_not_mislead():
    assert [SILHOUETTE.figure(each) for each in (0.497, 0.503, -0.001)] == ["0.497", "0.50", "0.00"]
    assert [parts.percent(each) for each in (0.9996, 1.0, 0.0004, 0.0)] == [">99.9%", "100%", "<0.1%", "0%"]
    assert [parts.value(each) for each in (15.0, 99.96, 0.0, 4202.0)] == ["15.0", "100", "0", "4,202"]
