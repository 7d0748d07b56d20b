"""The one result of a run. The terminal, the files and the report are views of it."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import pandas as pd
import xarray as xr

from partita.pipeline.api.annotations import TableAttributes
from partita.pipeline.api.frames import Tables
from partita.pipeline.config.configure import READER_KEYS, configure_only
from partita.pipeline.files.folder import write_folder
from partita.pipeline.files.locations import names_only
from partita.pipeline.files.netcdf import to_datatree
from partita.pipeline.files.provenance import inputs_of
from partita.pipeline.files.succession import check_names_fit
from partita.pipeline.files.unused import without_unused
from partita.pipeline.prediction import new_rows
from partita.pipeline.readers import read_table
from partita.pipeline.readers.numbers import with_numbers
from partita.pipeline.report import document_of, fragment_of, views_of
from partita.pipeline.report.figure import Figure
from partita.schemas.errors import Refusal, listed, unknown
from partita.schemas.findings import Findings
from partita.stages.prepare.sources import as_frame
from partita.stages.resampling.consensus import coassociation

if TYPE_CHECKING:
    from partita.pipeline.prediction.predictor import Predictor

# A predictor is slow to make beside one row, and holds functions that would keep a result from being pickled.
_PREDICTORS: "WeakKeyDictionary[Result, Predictor]" = WeakKeyDictionary()


@dataclass(frozen=True, eq=False, repr=False)
class Result(TableAttributes):
    """Everything that a run found.

    Each CSV file is an attribute of the same name, such as `result.solutions` or `result.clusters`. Only
    `labels` differs: it is the chosen solution's clusters, and the file is `result.tables["labels"]`.
    """

    findings: Findings
    manifest: dict[str, Any]
    """As manifest.json: the settings, the input, the versions and the task counts."""

    @cached_property
    def tables(self) -> Tables:
        """The CSV files by name. A table of rows stands on the input's own index, and numbers are numbers."""
        return Tables(self.findings, self.manifest)

    @property
    def summary(self) -> dict[str, Any]:
        """The contents of summary.json."""
        return self.findings.summary

    @property
    def rules(self) -> str | None:
        """The text of rules.txt."""
        return self.findings.rules

    @property
    def labels(self) -> pd.Series:
        """The chosen solution's clusters on the input's own index, with `<NA>` for rows that were left out.

        In variable mode and for a given matrix that has names, the index is the objects' names.
        """
        return self.labels_of()

    def labels_of(self, solution: str | int | None = None, *, k: int | None = None) -> pd.Series:
        """Any solution's clusters, aligned as `labels` is.

        Parameters
        ----------
        solution
            Its name in `solutions`. By default the chosen one.
        k
            In place of a name: the chosen recipe's solution with this k.

        Examples
        --------
        >>> from partita import run
        >>> result = run([[1.0, 2], [1.5, 1], [5, 4], [9, 7], [9.5, 8]], k="2..3", cache=False, quiet=True)
        >>> result.labels_of(k=3).nunique()
        3
        """
        if self.manifest["study"] != "cluster":
            raise Refusal(f"A {self.manifest['study']} study has no labels. Its tables are {list(self.tables)}.")
        if solution is not None and k is not None:
            raise Refusal("Give a solution's name or k, not both.")
        wanted = next(each for each in (solution, k, self.summary["chosen"]) if each is not None)
        return self.tables.labels(wanted if isinstance(wanted, str) else self.tables.solution_at(wanted))

    def consensus_matrix(self, k: int | None = None) -> pd.DataFrame:
        """The share of the resamples that keep each pair of objects together, labelled as `labels` is.

        Above `sample_size` objects, it is of the sample.

        Parameters
        ----------
        k
            By default the chosen solution's. `choose = "stability"` or `"pac"` resamples the recipe's others too.

        Examples
        --------
        >>> from partita import run
        >>> result = run([[1.0, 2], [1.5, 1], [2, 2], [9, 7], [9.5, 8], [9, 9]], k=2, cache=False, quiet=True)
        >>> result.consensus_matrix().shape
        (6, 6)
        """
        if (resampled := self.findings.details.get("resampled_labels")) is None:
            raise Refusal("This result holds no resamples. Run a cluster study with k above 1 and bootstrap above 0.")
        k = self.tables["solutions"].query("chosen")["k"].item() if k is None else k
        if (own := resampled[resampled["k"] == k]).empty:
            raise Refusal(
                f"k = {k} was not resampled, only k = {listed(resampled['k'].unique())}. "
                'choose = "stability" resamples every k.'
            )
        lines = own["line"].unique()
        index = self.tables.objects(lines)
        return pd.DataFrame(coassociation(own["label"].to_numpy().reshape(-1, len(lines))), index, index)

    @cached_property
    def data(self) -> xr.DataTree:
        """As results.nc: every table, on named dimensions, without the columns that were not used."""
        return to_datatree(without_unused(self.findings, self.manifest), names_only(self.manifest))

    @property
    def figures(self) -> dict[str, Figure]:
        """The report's figures by name. Each shows in a notebook, and has `save` for SVG and PNG."""
        return document_of(self.findings, self.manifest).figures

    def figure(self, name: str) -> Figure:
        """One of `figures`. A figure that was withheld is refused with the reason.

        Parameters
        ----------
        name
            A key of `figures`.

        Examples
        --------
        >>> from partita import run
        >>> result = run([[1.0, 2], [1.5, 1], [2, 2], [9, 7], [9.5, 8]], method="kmeans", k=2, cache=False, quiet=True)
        >>> result.figure("silhouettes").name
        'silhouettes'
        """
        return document_of(self.findings, self.manifest).figure(name)

    def predict(self, new: Any, **reading: Any) -> pd.DataFrame:
        """New rows, then each one's cluster, its distance and whether it is unusual; or a tree's prediction.

        Parameters
        ----------
        new
            A table, an array or a path, as for `run`. Columns match by name. A DataFrame keeps its index.
        **reading
            Settings for the reader, such as `sheet` or `encoding`. They win over the run's own.

        Examples
        --------
        >>> from partita import run
        >>> result = run([[1.0, 2], [1.5, 1], [2, 2], [9, 7], [9.5, 8]], k=2, cache=False, quiet=True)
        >>> result.predict([[9.2, 7.5]])["cluster"].tolist()
        [2]
        """
        predictor = self._predictor()
        given = configure_only(Path(new) if isinstance(new, str | PathLike) else None, reading, READER_KEYS).data
        data = new_rows.reading(given, new_rows.inherited(self.manifest, given), predictor.columns)
        source = given.path or as_frame(new)
        predicted = predictor.predict(read_table(source, data))
        for note in predictor.drift_warnings():
            warnings.warn(note, stacklevel=2)
        if isinstance(source, Path):
            return with_numbers(predicted, predicted.columns.drop(predictor.added_names), source, self.findings.model)
        return predicted.set_axis(source.index)

    def _predictor(self) -> "Predictor":
        """What `predict` applies to a table that has been read."""
        from partita.pipeline.prediction.predictor import NO_MODEL, Predictor

        if self.findings.model is None:
            raise Refusal(f"This result has no model to predict with. {NO_MODEL}")
        if self not in _PREDICTORS:
            _PREDICTORS[self] = Predictor(self.findings.model, self.findings.code)
        return _PREDICTORS[self].afresh()

    def write(self, folder: str | PathLike[str]) -> list[str]:
        """Write the result folder, whole or not at all.

        Returns a note for each file of the user's in it that had to be kept under another name.

        Parameters
        ----------
        folder
            It is made if need be. An earlier run in it is replaced.

        Examples
        --------
        >>> from tempfile import TemporaryDirectory
        >>> from partita import run
        >>> result = run([[1.0, 2], [1.5, 1], [2, 2], [9, 7], [9.5, 8]], method="kmeans", k=2, cache=False, quiet=True)
        >>> with TemporaryDirectory() as folder:
        ...     result.write(folder), Path(folder, "summary.json").exists()
        ([], True)
        """
        output = self.manifest["settings"]["output"]
        check_names_fit(Path(folder), output, self.manifest["input"])
        return write_folder(
            Path(folder),
            self.findings,
            self.manifest,
            netcdf=output["netcdf"],
            escape=output["escape_formulas"],
            views=views_of(self.findings, self.manifest),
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
        return fragment_of(self.findings, self.manifest)
