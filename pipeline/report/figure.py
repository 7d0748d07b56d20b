"""One figure of a report, which also stands on its own in a notebook or a file."""

import re
from dataclasses import dataclass
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any

from partita.pipeline.files.folder import replace_file
from partita.schemas.errors import Refusal

Spec = dict[str, Any]
_GRADIENT = re.compile(r'(<linearGradient id="|<path [^>]*url\(#)gradient_\d+')


@dataclass(frozen=True, repr=False)
class Figure:
    """A chart with its words.

    Attributes
    ----------
    caption
        How to read it, and what was thinned out.
    alt
        What it shows, for a reader who cannot see it.
    spec
        The chart in Vega-Lite, with its data.
    """

    name: str
    title: str
    caption: str
    alt: str
    spec: Spec

    def save(self, path: str | PathLike[str], ppi: float = 300) -> None:
        """Write the chart, without title or caption, as .svg, or as .png at `ppi` pixels an inch."""
        import vl_convert

        path = Path(path)
        if path.suffix.lower() == ".svg":
            content = self._repr_svg_().encode()
        elif path.suffix.lower() == ".png":
            content = vl_convert.vegalite_to_png(self.spec, ppi=ppi, allowed_base_urls=[])
        else:
            raise Refusal(f"Cannot save a figure as {path.name!r}. End the name in .svg or .png.")
        with replace_file(path) as file:
            file.write(content)

    def _repr_svg_(self) -> str:
        import vl_convert

        # Vega numbers gradients through the life of the process. A chart has at most one, in its legend: named
        # after the drawing, it is the same each time, and differs from another figure's in the same notebook.
        svg = vl_convert.vegalite_to_svg(self.spec, allowed_base_urls=[])
        digest = sha256(_GRADIENT.sub(r"\1", svg).encode()).hexdigest()[:12]
        return _GRADIENT.sub(rf"\1gradient_{digest}", svg)

    def __repr__(self) -> str:
        return f"<Figure {self.name!r}: {self.title}>"
