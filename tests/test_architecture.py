"""Who may import what."""

import ast
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
MAY_IMPORT = {
    "schemas": {"schemas"},
    "stages": {"stages", "schemas"},
    "cache": {"cache"},
    "pipeline": {"pipeline", "stages", "schemas", "cache"},
}
PIPELINE_ORDER = [
    "resources",
    "config",
    "graph",
    "readers",
    "text",
    "files",
    "prediction",
    "studies",
    "report",
    "api",
    "cli",
]
SUBJECTS_OF_MANY_MODULES = {"bicluster", "decision_tree", "groups", "heatmap", "memory", "stability", "summary"}
"""Each is one subject that several folders deal with."""
SCHEDULING = {"dask", "distributed", "joblib", "threading", "multiprocessing", "concurrent", "subprocess"}
FILES_AND_TERMINAL = {"os", "pathlib", "shutil", "tempfile", "logging", "argparse", "rich"}


@cache
def nodes(folder):
    """Each file with each of its imports, classes and calls of a plain name. Keeping whole trees is slow."""
    paths, found = sorted((ROOT / folder).rglob("*.py")), []
    assert paths
    for path in paths:
        name = path.relative_to(ROOT).as_posix()
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                found.append((name, node))
            elif isinstance(node, ast.ClassDef):
                found.append((name, ast.ClassDef(name=node.name)))
            elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
                found.append((name, ast.Call(func=node.func)))
    return found


def imports(folder):
    """Each file with each dotted name that it imports, split at the dots. A relative one starts with ""."""
    for path, node in nodes(folder):
        if isinstance(node, ast.Import | ast.ImportFrom):
            origin = f"{'.' * node.level}{node.module or ''}." if isinstance(node, ast.ImportFrom) else ""
            yield from ((path, f"{origin}{alias.name}".split(".")) for alias in node.names)


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_folder_imports_only_those_below_it_and_by_their_full_names(folder):
    assert [
        (path, name)
        for path, name in imports(folder)
        if name[0] in ("", *MAY_IMPORT) or (name[0] == "partita" and name[1] not in MAY_IMPORT[folder])
    ] == []


def test_the_pipelines_folders_import_only_earlier_ones():
    assert {path.name for path in (ROOT / "pipeline").glob("*.py")} == {"__init__.py"}
    assert {path.parent.name for path in (ROOT / "pipeline").glob("*/__init__.py")} == set(PIPELINE_ORDER)
    assert [
        (path, name)
        for rank, folder in enumerate(PIPELINE_ORDER)
        for path, name in imports(f"pipeline/{folder}")
        if name[:2] == ["partita", "pipeline"] and name[2] not in PIPELINE_ORDER[: rank + 1]
    ] == []


@pytest.mark.parametrize("folder", ["schemas", "stages"])
def test_only_the_pipeline_schedules(folder):
    scheduling = [(path, name) for path, name in imports(folder) if name[0] in SCHEDULING]
    assert [(path, name) for path, name in scheduling if name != ["threading", "RLock"]] == []  # A lock starts nothing.


def test_stages_know_nothing_of_files_or_the_terminal():
    assert [(path, name) for path, name in imports("stages") if name[0] in FILES_AND_TERMINAL] == []
    calls = [(path, node.func) for path, node in nodes("stages") if isinstance(node, ast.Call)]
    assert [path for path, called in calls if getattr(called, "id", None) in ("open", "print", "input")] == []


def test_no_two_classes_share_a_name():
    names = Counter(node.name for folder in MAY_IMPORT for _, node in nodes(folder) if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_three_modules_share_a_name_only_if_it_is_their_subject():
    names = Counter(path.stem for folder in MAY_IMPORT for path in (ROOT / folder).rglob("[!_]*.py"))
    assert {name for name, count in names.items() if count > 2} <= SUBJECTS_OF_MANY_MODULES


def test_only_the_vectors_extend_numba():
    """The fingerprint of a kernel would not notice an edit to an extension anywhere else."""
    users = {path for path, name in imports("stages") if name[0] in ("numba", "llvmlite")}
    assert users == {"stages/fingerprint.py", "stages/kernel.py", "stages/vectors.py"}


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_every_folder_is_a_typed_package(folder):
    assert (ROOT / folder / "py.typed").exists()
    parents = {path.parent for path in (ROOT / folder).rglob("*.py")}
    assert [parent for parent in parents if not (parent / "__init__.py").exists()] == []
