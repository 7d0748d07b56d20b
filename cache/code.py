"""Takes functions, classes and modules apart into what decides their behaviour.

Code of partita and of installed libraries is known by its name, since fingerprints and versions cover it.
The user's own code may change at any moment and may have no file, so it is read from the live objects:
bytecode, defaults, closure, and whichever globals the bytecode names.
"""

import dis
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from partita.cache.installation import LIBRARIES, installed_version, source_digest

_LIBRARY_FOLDERS = ("site-packages", "dist-packages")
# What abc and typing note on a class as it is used.
_BOOKKEEPING = {"_abc_impl", "_is_protocol"}


@cache
def _release(package: str) -> str | None:
    """What identifies the installed state of a top-level package, or None if it is the user's own."""
    if package == "partita":
        return ""
    try:
        spec = None if package == "__main__" else find_spec(package)
    except ValueError:
        return None
    if spec is None:
        return None
    place = Path(next(iter(spec.submodule_search_locations or ()), spec.origin or ""))
    if package in sys.stdlib_module_names and (not spec.has_location or place.is_relative_to(sys.base_prefix)):
        return ""
    distribution = "scikit-learn" if package == "sklearn" else package
    if distribution not in LIBRARIES and place.parent.name not in _LIBRARY_FOLDERS:
        return None
    version = installed_version(distribution)
    # The user's own package may be installed anew under the same version.
    return version if distribution in LIBRARIES else f"{version} {source_digest(package)}"


def release(module: str | None) -> str | None:
    """The version of the library that a module belongs to, or None if the module is the user's own."""
    return _release(module.partition(".")[0]) if module else None


def is_users(module: str | None) -> bool:
    """Whether the module of that name is neither partita's nor an installed library's."""
    return release(module) is None


def _is_importable(definition: Any) -> bool:
    found: Any = sys.modules.get(definition.__module__)
    for name in definition.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is definition


def installed_name(definition: Any) -> str | None:
    """The name of a class or function of partita's or a library's, if the name says all about it."""
    version = release(definition.__module__)
    if version is None or not (isinstance(definition, type) or _is_importable(definition)):
        return None
    return f"<{definition.__module__}:{definition.__qualname__} {version}>"


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


@lru_cache(4096)
def _mentions(code: CodeType) -> tuple[list[str], list[str], list[str]]:
    """The globals that `code` reads, all the names in it, and the modules that it imports."""
    steps = [step for part in _nested(code) for step in dis.get_instructions(part)]
    return (
        sorted({step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}),
        sorted({name for part in _nested(code) for name in part.co_names}),
        sorted({step.argval for step in steps if step.opname == "IMPORT_NAME"}),
    )


def _used(value: object, names: list[str], within: tuple[object, ...] = ()) -> object:
    """`value`, or for a module of the user's, those of its attributes that are among `names`."""
    if not isinstance(value, ModuleType) or not is_users(value.__name__) or value in within:
        return value
    members = vars(value)
    return {name: _used(members[name], names, (*within, value)) for name in names if name in members}


def _imported(module: str, package: str | None, names: list[str]) -> object:
    """What an import statement inside a function brings in. A library is not loaded to find out."""
    if not is_users(module):
        return release(module)
    # The statement may be relative, and may well fail: then the function will say so.
    for candidate in (module, f"{package}.{module}".rstrip(".")):
        with suppress(ImportError, ValueError):
            return _used(import_module(candidate), names)
    return None


def _closure(function: FunctionType) -> Iterator[object]:
    for cell in function.__closure__ or ():
        with suppress(ValueError):
            yield cell.cell_contents


def function_parts(function: FunctionType) -> object:
    """A function's bytecode, defaults and closure; for one of the user's, also the globals that it reads."""
    code, scope = function.__code__, function.__globals__
    home = scope.get("__name__") or ""
    if home.startswith("partita.") and hasattr(function, "__wrapped__"):
        return code.co_qualname, function.__wrapped__
    defaults = function.__defaults__, function.__kwdefaults__
    if not is_users(home):
        return home, release(home), code, defaults, list(_closure(function))
    read, names, imports = _mentions(code)
    return (
        code,
        defaults,
        [_used(value, names) for value in _closure(function)],
        {name: _used(scope[name], names) for name in read if name in scope},
        [_imported(module, scope.get("__package__"), names) for module in imports],
        vars(function),
    )


def code_parts(code: CodeType) -> object:
    """The bytecode and what it refers to. Line numbers, and so comments, do not count."""
    arguments = code.co_argcount, code.co_kwonlyargcount, code.co_flags, code.co_varnames
    return code.co_code, code.co_exceptiontable, code.co_consts, code.co_names, arguments


def class_parts(kind: type) -> object:
    """The name, the bases, the methods and the attributes of a class of the user's."""
    members = {
        name: member
        for name, member in vars(kind).items()
        if name not in _BOOKKEEPING and (not name.startswith("__") or isinstance(member, FunctionType))
    }
    return kind.__qualname__, kind.__bases__, members


def module_parts(module: ModuleType) -> object:
    """A module's name with its library's version, or with its source if it is the user's."""
    version = release(module.__name__)
    file = getattr(module, "__file__", None)
    return module.__name__, Path(file).read_bytes() if version is None and file else version
