import re
import tomllib

import pandas as pd
import pytest

from partita.pipeline.cli.starter import starter_file
from partita.pipeline.readers import read_table
from partita.schemas.settings import DataSettings, Settings
from partita.stages.prepare.cases import prepare


def started(path, **given):
    text = starter_file(path, DataSettings(**given))
    return text, Settings.model_validate(tomllib.loads(text))


def test_a_clean_table_gets_the_defaults_and_every_setting_is_shown(examples):
    path = examples / "penguins.csv"
    text, settings = started(path)
    assert settings == Settings(data=DataSettings(path=path))
    assert re.search(r"bill_length_mm +numeric +2 ", text)
    for section in (settings.data, settings.cluster, settings.gower, settings.checks, settings.output):
        for name in type(section).model_fields:
            assert re.search(rf"^(# )?{name} = ", text, re.MULTILINE), name


def test_ids_categories_and_codes_are_pointed_out(members, write):
    frame = members.assign(shop=[1, 2, 3] * 8, age=[*range(30, 76, 2), 999], kg=["<5", *[6.5] * 23])
    text, settings = started(write(frame.to_csv(index=False, sep=";").encode("cp1252")), encoding="cp1252")
    assert '# nominal = ["shop"]' in text
    assert "# missing = { age = [] }" in text
    data = settings.data
    assert (data.id, data.exclude, data.encoding) == ("member", ("kg",), "cp1252")
    assert list(prepare(read_table(data.path, data), data).cases) == [
        "income",
        "share",
        "balance",
        "shop",
        "age",
    ]


def test_categories_alone_are_left_to_the_search(members, write):
    assert started(write(members[["region", "active"]].to_csv(index=False)))[1].cluster.metric is None


def test_a_matrix_gets_its_kind(write):
    assert started(write(",A,B,C\nA,0\nB,1,0\nC,2,3,0\n"))[1].data.kind == "dissimilarity"


@pytest.mark.parametrize("name", ['a"\nseed = 1\n[x]', "back\\slash\x7f\x1b", "größe 😀\u2028x", "a.b = #"])
def test_hostile_names_do_not_break_the_file(name, write):
    frame = pd.DataFrame({name: [f"{name}{row}" for row in range(9)], f"{name}2": [1, 2, 3] * 3})
    frame[f"{name}3"] = [f"{name}", f"{name}!", "c"] * 3
    text, settings = started(write(frame.assign(x=[1.5, 2.5, 9] * 3).to_csv(index=False), "it's [x].csv"))
    assert (settings.data.id, settings.seed) == (name, 42)
    assert tomllib.loads(text.replace("# nominal = ", "nominal = "))["data"]["nominal"] == [f"{name}2"]
