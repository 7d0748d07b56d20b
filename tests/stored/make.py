"""Writes the folders of a new format: `python tests/stored/make.py`, once, when the format is released.

Copy the tables, which are made up, and the analysis files to `format-N` first. A stored folder is never written again.
"""

from pathlib import Path

from partita.pipeline import run
from partita.pipeline.files.manifest import FORMAT

if __name__ == "__main__":
    for analysis in sorted(Path(__file__).with_name(f"format-{FORMAT}").glob("*.toml")):
        if not (folder := analysis.with_suffix("")).exists():
            run(analysis, cache=False, quiet=True).write(folder)
