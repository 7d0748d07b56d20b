"""The commands and their flags. A flag for a setting takes its help from the settings model."""

import argparse
import re
from pathlib import Path
from typing import Any, NoReturn

from partita.cache.installation import installed_version
from partita.pipeline.resources import DEFAULT_CACHE
from partita.schemas.errors import Refusal, unknown
from partita.schemas.settings import Settings
from partita.schemas.settings.analysis import SECTIONS
from partita.schemas.settings.section import Section, descriptions

SETTING_FLAGS = {
    "columns": "a,b,c",
    "mode": "cases|variables|biclusters",
    "scale": "a,b",
    "reduce": "N,N",
    "method": "a,b",
    "metric": "a,b",
    "linkage": "a,b",
    "k": "2..10",
    "choose": "RULE|K|NAME",
    "seed": "N",
}
"""The settings that have a flag of their own, with the form of its value. Commas make a list."""


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def format_help(self) -> str:
        for action in self._actions:
            if action.dest in SETTING_FLAGS and action.help is None:
                action.help = _help_for(action.dest)
        return super().format_help()

    def error(self, message: str) -> NoReturn:
        raise Refusal(f"{message[:1].upper()}{message[1:]}. See `{self.prog} --help`.")

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> tuple[Any, list[str]]:
        parsed, rest = super().parse_known_args(args, namespace)
        if flags := [word.partition("=")[0] for word in rest if re.match("--?[a-zA-Z]", word)]:
            key = flags[0].lstrip("-").replace("-", "_")
            homes = [f"{name}." for name, section in SECTIONS.items() if key in section.model_fields]
            valid = [flag for flag in self._option_string_actions if flag.startswith("--")]
            if "--k" in valid and key not in SETTING_FLAGS and (homes or key in Settings.model_fields):
                raise Refusal(f"There is no flag {flags[0]}. Write --set {''.join(homes[:1])}{key}=VALUE.")
            raise unknown("flag", flags[0], valid)
        return parsed, rest

    def _check_value(self, action: argparse.Action, value: Any) -> None:
        if action.choices is not None and value not in action.choices:
            raise unknown("command", value, action.choices)


def _help_for(setting: str) -> str:
    models: list[type[Section]] = [Settings, *SECTIONS.values()]
    return next(descriptions(model)[setting] for model in models if setting in model.model_fields)


def _add_set(parser: argparse._ActionsContainer, purpose: str) -> None:
    parser.add_argument("--set", action="append", default=[], metavar="section.key=VALUE", help=purpose)


def _add_cache(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--cache", default=DEFAULT_CACHE, metavar="DIR", help=f"Default: {DEFAULT_CACHE}.")


def _add_resources(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("how the work is done (never its result)")
    group.add_argument("--workers", type=int, metavar="N", help="Default: the cores that this process may use.")
    group.add_argument("--scheduler", metavar="ADDRESS", help="A dask.distributed scheduler to run on.")
    group.add_argument("--memory", metavar="8GB", help="Default: 80%% of what is available.")
    group.add_argument("--quiet", action="store_true", help="Show no progress.")
    return group


def _add_analysis(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        type=Path,
        help="A table (CSV, TSV, Excel, Parquet, SPSS, Stata) or an analysis file (.toml).",
    )
    settings = parser.add_argument_group("settings (they win over the file)")
    for name, form in SETTING_FLAGS.items():
        settings.add_argument(f"--{name}", metavar=form)
    _add_set(settings, "Any setting, as a TOML value. May be repeated.")
    resources = _add_resources(parser)
    _add_cache(resources)
    resources.add_argument("--no-cache", action="store_true", help="Neither read nor write the cache.")
    parser.add_argument("--json", action="store_true", help="Print JSON in place of the text.")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="partita",
        description="From a table to a whole cluster study: whether, how many, which, and how stable.",
        epilog="Exit status: 0 done, 1 failed or differs, 2 refused, 3 a warning named in --fail-on.",
    )
    parser.add_argument("--version", action="version", version=f"partita {installed_version('partita')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose)

    run = command("run", "Run an analysis: print the answer and write the result folder.")
    _add_analysis(run)
    run.add_argument("--out", type=Path, metavar="DIR", help="Default: NAME-results, after the source.")
    run.add_argument("--fail-on", default="", metavar="CODE,...", help="Warnings that give exit status 3.")

    _add_analysis(command("plan", "List the recipes, the tasks and the peak memory. Fit nothing."))

    init = command("init", "Print a commented analysis file for a table.")
    init.add_argument("table", type=Path, help="The table to look at.")
    _add_set(init, "A setting of [data], such as data.sheet=2.")

    predict = command("predict", "Assign new rows to the clusters of a finished run.")
    predict.add_argument("folder", type=Path, help="The run's folder, or its model.json.")
    predict.add_argument("table", type=Path, help="The new rows. Columns match by name.")
    predict.add_argument("--out", type=Path, required=True, metavar="FILE", help="The CSV file to write.")
    predict.add_argument("--force", action="store_true", help="Replace FILE even if it is no earlier prediction.")
    _add_set(predict, "A setting of the reader, such as data.sheet=2. It wins over the run's own.")

    verify = command("verify", "Repeat a finished run without the cache, and compare each file.")
    verify.add_argument("folder", type=Path, help="The run's folder.")
    verify.add_argument("--table", type=Path, help="Where the input is now, if it has moved.")
    _add_resources(verify)

    compare = command("compare", "Say what changed between two runs, or between two waves of data.")
    compare.add_argument("a", type=Path, metavar="A", help="The earlier run's folder.")
    compare.add_argument("b", type=Path, metavar="B", help="The later run's folder.")
    compare.add_argument("--json", action="store_true", help="Print JSON in place of the text.")

    actions = command("cache", "Look after the cache.").add_subparsers(dest="action", required=True)
    _add_cache(actions.add_parser("info", help="Show its size."))
    prune = actions.add_parser("prune", help="Drop the least recently used entries.")
    prune.add_argument("--max-size", required=True, metavar="2GB")
    _add_cache(prune)
    _add_cache(actions.add_parser("clear", help="Drop every entry."))
    return parser
