"""The literature that a methods paragraph can cite, and the section that holds that paragraph."""

from collections.abc import Callable, Mapping
from typing import Any

from partita.pipeline.report.document import Block, Chapter, Text, section
from partita.pipeline.report.parts import asset, listing, source_name


def references() -> dict[str, str]:
    """Each work in full, by the words that cite it."""
    return dict(line.split(": ", 1) for line in asset("references.txt").splitlines())


class Citations:
    """Writes citations, and remembers them for the list of references."""

    def __init__(self) -> None:
        self.works = references()
        self.used: set[str] = set()

    def add(self, works: Mapping[str, str]) -> None:
        """List works that a record brings along and cites in its own words."""
        self.works |= works
        self.used.update(works)

    def __call__(self, *works: str) -> str:
        """The works in brackets after a space, or nothing if there are none."""
        self.used.update(works)
        return f" ({'; '.join(works)})" if works else ""


def methods_section(
    write: Callable[[Citations], str], manifest: Mapping[str, Any], settings_block: Block | None = None
) -> Chapter:
    """The paragraph that `write` gives, the works that it cited, and what it takes to repeat the run."""
    cite, settings, versions = Citations(), manifest["settings"], manifest["versions"]
    seeds = f"seed {settings['seed']}"
    if settings["bootstrap_seed"] != settings["seed"]:
        seeds += f" ({settings['bootstrap_seed']} for resampling)"
    paragraph = f"{write(cite)} The analysis used partita {versions['partita']} with {seeds}."
    record = [("Software:", ", ".join(f"{name} {version}" for name, version in versions.items()))]
    if digest := manifest["input"]["sha256"]:
        record.insert(0, ("Input:", f"{source_name(manifest)}, SHA-256 {digest}"))
    return section(
        "Methods",
        [
            Text(paragraph),
            settings_block,
            listing("References", (("", cite.works[work]) for work in sorted(cite.used)), "references"),
            listing("Record", [*record, ("Settings:", "all are in manifest.json")], "references"),
        ],
    )
