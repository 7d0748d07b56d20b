"""The one result of a run. The terminal, the files and the report are views of it."""

import html
import warnings
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from partita.pipeline.config.configure import READER_KEYS, configure_only
from partita.pipeline.files.folder import write_folder
from partita.pipeline.files.locations import names_only
from partita.pipeline.files.netcdf import to_datatree
from partita.pipeline.files.provenance import inputs_of
from partita.pipeline.files.succession import check_names_fit
from partita.pipeline.files.unused import without_unused
from partita.pipeline.prediction import new_rows
from partita.pipeline.prediction.predictor import NO_MODEL, Predictor
from partita.pipeline.readers import read_table
from partita.pipeline.report import document_of, page_of
from partita.pipeline.report.figure import Figure
from partita.schemas.errors import Refusal, unknown
from partita.schemas.findings import Findings


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Everything that a run found.

    Each CSV file is an attribute of the same name, such as `result.solutions` or `result.clusters`. Only
    `labels` differs: it is the chosen solution's clusters, and the file is `result.tables["labels"]`.
    """

    findings: Findings
    manifest: dict[str, Any]
    """As manifest.json: the settings, the input, the versions and the task counts."""

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The CSV files by name."""
        return self.findings.tables

    @property
    def summary(self) -> dict[str, Any]:
        """As summary.json."""
        return self.findings.summary

    @property
    def rules(self) -> str | None:
        """As rules.txt."""
        return self.findings.rules

    @property
    def labels(self) -> pd.Series:
        """The chosen solution's clusters on the input's own index, with `<NA>` for rows that were left out.

        In variable mode and for a given matrix, the index is the objects' names.
        """
        if self.manifest["study"] != "cluster":
            raise Refusal(f"A {self.manifest['study']} study has no labels. Its tables are {list(self.tables)}.")
        clustered = self.tables["clustered"]
        if self.summary["kind"] != "cases":
            return clustered.set_index(clustered.columns[0])["cluster"]
        if (index := self.findings.details.get("index")) is None:
            return clustered["cluster"]
        own = index.set_index(list(index.columns)).index.set_names(self.manifest["input"]["index_names"])
        return clustered["cluster"].set_axis(own)

    @cached_property
    def data(self) -> xr.DataTree:
        """As results.nc: every table, on named dimensions, without the columns that were not used."""
        return to_datatree(without_unused(self.findings, self.manifest), names_only(self.manifest))

    @property
    def figures(self) -> dict[str, Figure]:
        """The report's figures by name. Each shows in a notebook, and has `save` for SVG and PNG."""
        return document_of(self.findings, self.manifest).figures

    def figure(self, name: str) -> Figure:
        """One of `figures`. A figure that was withheld is refused with the reason."""
        return document_of(self.findings, self.manifest).figure(name)

    def predict(self, new: Any, **reading: Any) -> pd.DataFrame:
        """New rows, then each one's cluster, its distance and whether it is unusual; or a tree's prediction.

        Parameters
        ----------
        new
            A DataFrame, a 2-D array or a path. Columns match by name. A DataFrame keeps its index.
        **reading
            Settings for the reader, such as `sheet` or `encoding`. They win over the run's own.
        """
        if self.findings.model is None:
            raise Refusal(f"This result has no model to predict with. {NO_MODEL}")
        predictor = Predictor(self.findings.model, self.findings.code)
        given = configure_only(Path(new) if isinstance(new, str | PathLike) else None, reading, READER_KEYS).data
        data = new_rows.reading(given, new_rows.inherited(self.manifest, given), predictor.columns)
        predicted = predictor.predict(read_table(given.path or new, data))
        for note in predictor.cautions():
            warnings.warn(note, stacklevel=2)
        return predicted.set_axis(new.index) if isinstance(new, pd.DataFrame) else predicted

    def write(self, folder: str | PathLike[str]) -> list[str]:
        """Write the result folder, whole or not at all.

        Returns a note for each file of the user's in it that had to be kept under another name.
        """
        output = self.manifest["settings"]["output"]
        check_names_fit(Path(folder), output, self.manifest["input"])
        return write_folder(
            Path(folder),
            self.findings,
            self.manifest,
            netcdf=output["netcdf"],
            escape=output["escape_formulas"],
            report=partial(page_of, self.findings, self.manifest) if output["report"] else None,
            inputs=inputs_of(self.manifest["settings"]),
        )

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name.startswith("_") or "findings" not in vars(self):
            raise AttributeError(name)
        if name not in self.tables:
            raise AttributeError(str(unknown("table", name, self.tables)))
        return self.tables[name]

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self.tables})

    def __repr__(self) -> str:
        text: str = import_module(f"partita.pipeline.text.{self.manifest['study']}").render(self.findings)
        return text

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"
