"""summary.json of a cluster study."""

from operator import attrgetter
from typing import Any

from partita.pipeline.config.grid import metric_options
from partita.pipeline.config.recipe import account_of
from partita.pipeline.files.manifest import FORMAT
from partita.pipeline.studies.cluster import notes
from partita.pipeline.studies.cluster.feasibility import Dropped
from partita.pipeline.studies.cluster.judged import judged
from partita.pipeline.studies.cluster.notices import notices_of
from partita.pipeline.studies.cluster.study import FittedRecipe, Study
from partita.schemas.summary import Display, MapFigures, Summary, VerdictFigures
from partita.stages.dissimilarity.gower import gower_type
from partita.stages.dissimilarity.weights import effective_size

DISPLAYED = set(Display.model_fields)
_displayed = attrgetter(*DISPLAYED)


def _assessment(fitted: FittedRecipe) -> dict[str, Any]:
    hopkins, duda_hart, consensus = fitted.hopkins, fitted.duda_hart, fitted.consensus
    return {
        "k": fitted.fit.attrs["k"],
        "swept": fitted.fit.attrs["swept"],
        "k_rule": fitted.pick.rule,
        "suggested": fitted.pick.suggested,
        "tendency": {
            "hopkins": hopkins and hopkins.mean,
            "hopkins_sd": hopkins and hopkins.sd,
            "duda_hart_ratio": duda_hart and duda_hart.ratio,
            "duda_hart_p": duda_hart and duda_hart.p,
        },
        "verdict": {key: fitted.verdict and getattr(fitted.verdict, key) for key in VerdictFigures.model_fields},
        "consensus": {key: None if consensus is None else consensus.attrs[key] for key in ("ari", "pac")},
    }


def _recipe(each: FittedRecipe | Dropped) -> dict[str, Any]:
    if isinstance(each, Dropped):
        return {"status": each.status, "reason": each.reason}
    return {"status": "ok", "finalist": each.name, **_assessment(each)}


def _maps(study: Study) -> dict[str, Any]:
    scaling, components = study.description.map, study.description.components
    reduction = study.description.centres and study.description.centres.reduction
    figures = {} if scaling is None else scaling.attrs
    return {
        "mds": {key: figures.get(key) for key in MapFigures.model_fields},
        "pca": {
            "explained": None if components is None else components["explained"].values.tolist(),
            "arrow_scale": None if components is None else components.attrs["arrow_scale"],
            "clustered": reduction and len(reduction.axes),
        },
    }


def _input(study: Study) -> dict[str, Any]:
    space, prepared = study.chosen.space, study.objects.prepared
    if prepared is None:
        return {"variables": None, "excluded": {"rows": 0, "columns": {}}}
    types = {column.name: "cyclic" if column.period else column.type for column in space.columns}
    if "gower" in space.metric.reads:
        types = {name: gower_type(name, kind, study.objects.gower) for name, kind in types.items()}
    return {
        "variables": len(space.columns),
        "cases": len(prepared.cases),
        "columns": types,
        "excluded": {
            "rows": prepared.total_rows - len(prepared.cases) - len(prepared.unfitted),
            "columns": prepared.excluded_columns,
            "flat": study.objects.flat,
        },
        "imputed": prepared.imputed,
        "placed": len(prepared.unfitted),
        "display": {
            c.name: c.model_dump(include=DISPLAYED, exclude_defaults=True)
            for c in prepared.columns
            if any(_displayed(c))
        },
    }


def _weights(study: Study) -> dict[str, Any] | None:
    if study.objects.weights is None:
        return None
    return {
        "column": study.settings.data.sample_weight,
        "effective_size": effective_size(study.objects.weights.content, len(study.objects)),
        "fitted": study.chosen.recipe.method.takes_weights,
    }


def _truth(study: Study) -> dict[str, Any] | None:
    if study.chosen.agreements is None:
        return None
    agreement = study.chosen.agreements[study.chosen.pick.value]
    return {"column": study.settings.data.truth, "ari": agreement.ari, "ami": agreement.ami}


def summary_of(study: Study) -> Summary:
    chosen, pairings, rules = study.chosen, study.numbering.pairings, study.description.rules
    return Summary.model_validate(
        {
            "format": FORMAT,
            "kind": study.objects.kind,
            "objects": len(study.objects),
            **_input(study),
            "chosen": chosen.name,
            "chosen_by": study.chosen_by,
            "judge": judged(study),
            "clusters": len(chosen.sizes),
            "noise": len(study.objects) - int(chosen.sizes.sum()),
            "recipe": chosen.recipe.parts,
            "account": account_of(
                chosen.recipe.method, chosen.recipe.options, chosen.space.metric, metric_options(study.settings)
            ),
            **_assessment(chosen),
            "boundaries": study.description.boundaries,
            "resamples": None if chosen.stability is None else chosen.stability.attrs,
            **_maps(study),
            "rules": {"accuracy": rules and rules.accuracy},
            "names": study.names,
            "match": pairings and sorted(pairings, key=lambda pairing: pairing.cluster),
            "transitions": study.numbering.transitions,
            "weights": _weights(study),
            "truth": _truth(study),
            "withheld": notes.withheld(study),
            "sampled": notes.sampled(study),
            "notes": notes.notes(study),
            "warnings": notices_of(study),
            "recipes": {each.recipe.name: _recipe(each) for each in study.recipes},
        }
    )
