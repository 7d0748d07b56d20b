"""What each command does. Each returns its exit status, and imports the heavy libraries only once it must."""

import json
import sys
from argparse import Namespace
from functools import reduce
from pathlib import Path
from typing import Any

from partita.pipeline.api.analysis import Analysis
from partita.pipeline.api.verification import verify_folder
from partita.pipeline.cli import DONE, FAILED, WARNED
from partita.pipeline.cli.parser import SETTING_FLAGS
from partita.pipeline.config.configure import READER_KEYS, assignment, configure, configure_only, merged
from partita.pipeline.files.folder import check_destination
from partita.pipeline.files.provenance import input_record, inputs_of, settings_record
from partita.pipeline.files.succession import check_names_fit, check_same_input
from partita.pipeline.resources import Resources, parse_size
from partita.pipeline.resources.libraries import load_xarray
from partita.pipeline.text.formatting import printable
from partita.schemas.errors import unknown
from partita.schemas.notices import CODES
from partita.schemas.settings import DataSettings


def _words(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]


def _assigned(arguments: Namespace) -> dict[str, Any]:
    return reduce(merged, map(assignment, arguments.set), {})


def _resources(arguments: Namespace) -> dict[str, Any]:
    return {key: getattr(arguments, key) for key in ("workers", "scheduler", "memory", "quiet")}


def _job(arguments: Namespace) -> Analysis:
    keywords = _assigned(arguments)
    for name, form in SETTING_FLAGS.items():
        if (value := getattr(arguments, name)) is not None:
            keywords[name] = _words(value) if "," in form and "," in value else value
    cache = None if arguments.no_cache else arguments.cache
    resources = Resources.resolve(**_resources(arguments), cache=cache)
    return Analysis(configure(arguments.source, keywords), resources)


def _print_json(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2))


def run(arguments: Namespace) -> int:
    fatal = _words(arguments.fail_on)
    for code in fatal:
        if code not in CODES:
            raise unknown("warning code", code, CODES)
    job = _job(arguments)
    out = arguments.out or Path(f"{Path(arguments.source.name.removesuffix('.gz')).stem}-results")
    record, given = settings_record(job.settings), input_record(job.settings)
    check_destination(out, inputs_of(record))
    if given["sha256"]:  # Otherwise the reader says what is wrong with the input.
        if not arguments.out:
            check_same_input(out, given)
        check_names_fit(out, record["output"], given)

    load_xarray()
    if job.is_batch:
        from partita.pipeline.api.batch import write_batch

        result, notes = write_batch(job, out)
    else:
        result = job.run()
        notes = result.write(out)
    if arguments.json:
        _print_json(result.summary)
    else:
        print(result)
    for note in notes if arguments.quiet else [*notes, f"The files are in {out}."]:
        print(printable(note), file=sys.stderr)
    recipes = result.summary.get("recipes", {}).values()
    if "failed" in (*result.summary.get("statuses", ()), *(recipe["status"] for recipe in recipes)):
        return FAILED
    return WARNED if any(warning["code"] in fatal for warning in result.summary["warnings"]) else DONE


def plan(arguments: Namespace) -> int:
    job = _job(arguments)
    load_xarray()
    planned = job.plan()
    if arguments.json:
        _print_json(planned.as_json())
    else:
        print(planned)
    return DONE


def init(arguments: Namespace) -> int:
    data = configure_only(arguments.table, _assigned(arguments), DataSettings.model_fields).data

    from partita.pipeline.cli.starter import starter_file

    assert data.path
    print(starter_file(data.path, data), end="")
    return DONE


def predict(arguments: Namespace) -> int:
    settings = configure_only(arguments.table, _assigned(arguments), (*READER_KEYS, "escape_formulas"))
    load_xarray()

    from partita.pipeline.prediction.batch import predict_file

    escape = settings.output.escape_formulas
    for line in predict_file(arguments.folder, settings.data, arguments.out, escape=escape, force=arguments.force):
        print(printable(line), file=sys.stderr)
    return DONE


def verify(arguments: Namespace) -> int:
    verification = verify_folder(arguments.folder, Resources.resolve(**_resources(arguments)), arguments.table)
    print(verification)
    return DONE if verification else FAILED


def compare(arguments: Namespace) -> int:
    from partita.pipeline.api.comparison import compare_runs

    comparison = compare_runs(arguments.a, arguments.b)
    if arguments.json:
        _print_json(comparison.as_json())
    else:
        print(comparison)
    return DONE


def cache(arguments: Namespace) -> int:
    from partita.pipeline.graph.upkeep import cache_info, clear_cache, prune_cache

    folder = Resources.resolve(cache=arguments.cache).cache
    assert folder
    if arguments.action == "prune":
        print(prune_cache(folder, parse_size(arguments.max_size)))
    else:
        print({"info": cache_info, "clear": clear_cache}[arguments.action](folder))
    return DONE
