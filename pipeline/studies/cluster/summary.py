"""summary.json of a cluster study."""

from dataclasses import asdict
from math import isnan
from typing import Any

from partita.pipeline.files.manifest import FORMAT
from partita.pipeline.studies.cluster import caveats
from partita.pipeline.studies.cluster.cautions import notices_of
from partita.pipeline.studies.cluster.choice import Finalist
from partita.pipeline.studies.cluster.entries import Dropped
from partita.pipeline.studies.cluster.study import Study
from partita.stages.dissimilarity.gower import gower_type


def _defined(value: Any) -> Any:
    """Plain JSON values, with None for NaN."""
    if isinstance(value, dict):
        return {key: _defined(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_defined(item) for item in value]
    return None if isinstance(value, float) and isnan(value) else value


def _tests(finalist: Finalist) -> dict[str, Any]:
    sweep, consensus = finalist.sweep, finalist.trust.consensus
    return {
        "k": finalist.k,
        "k_rule": finalist.pick.rule,
        "suggested": finalist.suggested,
        "tendency": {
            "hopkins": sweep.hopkins and sweep.hopkins.mean,
            "hopkins_sd": sweep.hopkins and sweep.hopkins.sd,
            "duda_hart_ratio": sweep.duda_hart and sweep.duda_hart.ratio,
            "duda_hart_p": sweep.duda_hart and sweep.duda_hart.p,
        },
        "verdict": {key: sweep.verdict and getattr(sweep.verdict, key) for key in ("clustered", "p")},
        "consensus": {key: None if consensus is None else consensus.attrs[key] for key in ("ari", "pac")},
    }


def _recipe(each: Finalist | Dropped) -> dict[str, Any]:
    if isinstance(each, Dropped):
        return {"status": each.status, "reason": each.reason}
    return {"status": "ok", "finalist": each.name, **_tests(each)}


def _maps(study: Study) -> dict[str, Any]:
    scaling, components = study.portrait.map, study.portrait.components
    figures = {} if scaling is None else scaling.attrs
    keys = ("fit", "stress", "additive_constant", "negative_share", "estimated")
    return {
        "mds": {key: figures.get(key) for key in keys},
        "pca": {
            "explained": None if components is None else components["explained"].values.tolist(),
            "arrow_scale": None if components is None else components.attrs["arrow_scale"],
        },
    }


def _input(study: Study) -> dict[str, Any]:
    subject, space, prepared = study.subject, study.chosen.entry.space, study.subject.prepared
    if prepared is None:
        return {"objects": len(subject), "variables": None, "excluded": {"rows": 0, "columns": {}}}
    gower = "gower" in space.metric.reads
    return {
        "objects": len(subject),
        "variables": len(space.columns),
        "cases": len(prepared.cases),
        "columns": {
            c.name: gower_type(c.name, c.type, study.settings.gower) if gower else c.type for c in space.columns
        },
        "excluded": {"rows": prepared.total_rows - len(prepared.cases), "columns": prepared.excluded_columns},
        "imputed": prepared.imputed,
    }


def summary_of(study: Study) -> dict[str, Any]:
    chosen, pairings, stability = study.chosen, study.numbering.pairings, study.chosen.trust.stability
    summary: dict[str, Any] = _defined(
        {
            "format": FORMAT,
            "kind": study.subject.kind,
            **_input(study),
            "chosen": chosen.name,
            "chosen_by": study.chosen_by,
            "clusters": len(chosen.sizes),
            "recipe": asdict(chosen.recipe),
            **_tests(chosen),
            "resamples": None if stability is None else dict(stability.attrs),
            **_maps(study),
            "rules": {"accuracy": study.portrait.rules and study.portrait.rules.accuracy},
            "names": {str(number): name for number, name in study.names.items()},
            "match": pairings and [asdict(pairing) for pairing in sorted(pairings, key=lambda p: p.cluster)],
            "withheld": caveats.withheld(study),
            "sampled": caveats.sampled(study),
            "notes": caveats.notes(study),
            "warnings": [asdict(notice) for notice in notices_of(study)],
            "recipes": {each.recipe.name: _recipe(each) for each in study.recipes},
        }
    )
    return summary
