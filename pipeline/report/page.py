"""A document as one HTML file that needs nothing else."""

from base64 import b64encode
from functools import cache
from hashlib import sha256

from jinja2 import Environment, FunctionLoader, StrictUndefined, Template

from partita.pipeline.report.charts.colours import colour, ink_on
from partita.pipeline.report.document import Document
from partita.pipeline.report.lettering import numbers_apart
from partita.pipeline.report.parts import asset
from partita.pipeline.text.formatting import joined

SCRIPTS = ("vendor/vega.min.js", "vendor/vega-lite.min.js", "vendor/vega-embed.min.js", "page.js")


def _policy(script: str) -> str:
    """Forbids every fetch, and every script but the page's own."""
    digest = b64encode(sha256(script.encode()).digest()).decode()
    return f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; base-uri 'none'"


@cache
def _environment() -> Environment:
    loader = FunctionLoader(asset)
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {
        "ensure_ascii": False,
        "allow_nan": False,
        "separators": (",", ":"),
    }
    environment.globals |= {helper.__name__: helper for helper in (colour, ink_on, joined, numbers_apart)}
    environment.globals["kind_of"] = lambda part: type(part).__name__
    return environment


@cache
def _template() -> Template:
    """The page, with all that is the same for every document."""
    # The builds end in a pointer to a source map, which a browser's developer tools would try to fetch.
    script = "\n".join(asset(name).partition("//# sourceMappingURL=")[0] for name in SCRIPTS)
    assets = {"style": asset("blocks.css") + asset("page.css"), "licences": asset("vendor/licences.txt")}
    return _environment().get_template(
        "page.html.jinja", globals={"script": script, "policy": _policy(script), **assets}
    )


def render(document: Document) -> str:
    return _template().render(document=document)


def render_answer(document: Document) -> str:
    """The first section alone. Its style is nested, so that it leaves the rest of a notebook as it is."""
    return _environment().get_template("answer.html.jinja").render(document=document, style=asset("blocks.css"))
