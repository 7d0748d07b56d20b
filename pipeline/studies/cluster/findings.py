"""A finished study laid out as the one result that every view reads."""

from dataclasses import replace
from math import ceil

import pandas as pd

from partita.pipeline.studies.cluster import object_tables, solution_tables
from partita.pipeline.studies.cluster.details import details_of
from partita.pipeline.studies.cluster.study import Study
from partita.pipeline.studies.cluster.summary import summary_of
from partita.pipeline.text.answer import Answer
from partita.pipeline.text.judged import short_answer
from partita.schemas.findings import Findings
from partita.schemas.model import ClusterModel
from partita.stages.placement.place import OwnCode, placer


def _least_values(study: Study) -> int:
    """`least_filled` of the model's own columns, but no more than a clustered row has of them."""
    objects, names = study.objects, [column.name for column in study.chosen.space.columns]
    if not (share := study.settings.data.least_filled):
        return 0
    assert objects.prepared
    cases = objects.prepared.cases if objects.observed is None else objects.observed
    return min(ceil(share * len(names)), int(cases[names].count(axis=1).min()))


def _model(study: Study) -> ClusterModel | None:
    if (centres := study.description.centres) is None:
        return None
    space, numbers = study.chosen.space, [0, *study.numbering.numbers.tolist()]
    return ClusterModel(
        solution=study.chosen.name,
        columns=list(space.columns),
        keeps_blanks=study.objects.keeps_blanks,
        least_values=_least_values(study),
        transform=study.objects.by_column(study.chosen.recipe.preparation.transform),
        metric=space.metric.name,
        own_metric=space.metric.is_custom,
        rule=study.rule and study.rule.stored(),
        minkowski_p=study.settings.cluster.minkowski_p,
        names=study.names,
        centres=centres.model_copy(update={"clusters": [numbers[c] for c in centres.clusters]}),
    )


def _rules_text(study: Study) -> str | None:
    if not study.description.rules:
        return None
    from partita.stages.trees.describe import rules_text

    return rules_text(study.description.rules, study.names)


def _unfitted(study: Study, model: ClusterModel | None, code: OwnCode) -> pd.DataFrame | None:
    """Where the model places the rows that took no part in the fit."""
    rows = study.objects.prepared.unfitted if study.objects.prepared else pd.DataFrame()
    return placer(model, code)(rows[[column.name for column in model.columns]]) if model and len(rows) else None


def _present(tables: dict[str, pd.DataFrame | None]) -> dict[str, pd.DataFrame]:
    return {name: table for name, table in tables.items() if table is not None}


def findings_of(study: Study) -> Findings:
    model, code = _model(study), OwnCode(study.chosen.space.metric, study.rule)
    tables = {
        "clustered": object_tables.clustered_table(study, _unfitted(study, model, code)),
        "solutions": solution_tables.solutions_table(study),
        "labels": object_tables.labels_table(study),
        "clusters": solution_tables.clusters_table(study),
        **solution_tables.profile_tables(study),
        "tests": solution_tables.tests_table(study),
        "probabilities": object_tables.probabilities_table(study),
        "consensus": solution_tables.consensus_table(study),
        "merges": object_tables.merges_table(study),
        "ordination": object_tables.ordination_table(study),
        "loadings": object_tables.loadings_table(study),
        "agreement": solution_tables.agreement_table(study),
        "dissimilarity": object_tables.dissimilarity_table(study),
    }
    summary, stored = summary_of(study).as_json(), model.as_json() if model else None
    findings = Findings(_present(tables), summary, _present(details_of(study)), stored, _rules_text(study), code)
    return replace(findings, summary={"answer": short_answer(Answer(findings))} | summary) if study.search else findings
