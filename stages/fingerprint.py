"""The fingerprint of a kernel: a hash of all that decides its machine code.

It is taken from the loaded functions, not from their files, so it is true of the code that is compiled even
if a file has changed since. An edit recompiles only the kernels that it reaches.
"""

import hashlib
import sys
from enum import Enum
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

import numba
import numpy as np
from numba.extending import is_jitted

from partita.stages import vectors

# What these define is known by its name, since their versions or their code are part of every fingerprint.
_LIBRARIES = {"numba", "numpy", *sys.stdlib_module_names}
_PLAIN = (type(None), type(...), int, float, complex, str, bytes, slice, np.generic, np.dtype)


def fingerprint(kernel: Any, signature: Any) -> str:
    """32 hexadecimal digits for a kernel, the kernels and constants that it uses, the compiler and the CPU.

    Raises `TypeError` if it uses something whose changes could go unnoticed, such as a user's extension of Numba.
    """
    machine = kernel.targetctx.codegen().magic_tuple()
    config: Any = numba.config
    options = int(config.OPT), config.BOUNDSCHECK
    return _digest((kernel, signature, machine, options, _COMPILER))


def _digest(value: object) -> str:
    return hashlib.sha256(_describe(value, []).encode()).hexdigest()[:32]


def _describe(value: Any, seen: list[Any]) -> str:
    """Text that differs for values that compile differently. `seen` lists the kernels described so far."""
    if isinstance(value, _PLAIN) and not isinstance(value, Enum):
        return repr(value)
    if isinstance(value, tuple | list):
        return f"{getattr(value, '_fields', '')}({','.join([_describe(item, seen) for item in value])})"
    if is_jitted(value):
        if value in seen:
            return f"kernel {seen.index(value)}"
        seen.append(value)
    return _describe(_parts(value), seen)


def _parts(value: Any) -> object:
    """Simpler values that together say how `value` compiles."""
    if is_jitted(value):
        return sorted(value.targetoptions.items()), _function_parts(value.py_func)
    if isinstance(value, CodeType):
        return value.co_code, value.co_consts, value.co_names, value.co_varnames, value.co_exceptiontable
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, numba.types.Type):
        members = getattr(value, "types", ()) if isinstance(value, numba.types.BaseTuple) else ()
        return value.name, members, getattr(value, "instance_class", None), getattr(value, "dispatcher", None)
    if isinstance(value, Enum):
        return type(value), value.name
    module = getattr(value, "__module__", None) or type(value).__module__
    name = module, getattr(value, "__qualname__", None)
    if isinstance(value, type) and issubclass(value, Enum):
        return name, [(member.name, member.value) for member in value]
    if isinstance(value, type) and hasattr(value, "_fields"):
        return name, value._fields, list(cast(Any, value)._field_defaults.items())
    if module == vectors.__name__:
        function = getattr(value, "__wrapped__", value)
        return name, function.__code__, _closure(function)
    own_name = getattr(value, "__name__", "")
    if module.partition(".")[0] in _LIBRARIES and getattr(sys.modules[module], own_name, None) is value:
        return module, own_name
    raise TypeError(f"{value!r} has no fingerprint.")


def _function_parts(function: Any) -> object:
    names, scope = _names(function.__code__), function.__globals__
    used = [_used(value, names) for value in (*(scope[name] for name in names if name in scope), *_closure(function))]
    return function.__module__, function.__qualname__, function.__code__, function.__defaults__, used


def _names(code: CodeType) -> list[str]:
    """The globals and attributes that `code` names, also in its inner functions."""
    inner = [name for constant in code.co_consts if isinstance(constant, CodeType) for name in _names(constant)]
    return [*code.co_names, *inner]


def _closure(function: FunctionType) -> list[object]:
    return [cell.cell_contents for cell in function.__closure__ or ()]


def _used(value: object, names: list[str]) -> object:
    """`value`, or for a module, its name and those of its attributes that are among `names`."""
    if not isinstance(value, ModuleType):
        return value
    members = {} if value.__name__.partition(".")[0] in _LIBRARIES else vars(value)
    return value.__name__, [_used(members[name], names) for name in names if name in members]


_COMPILER = _digest(
    (sys.version, numba.__version__, np.__version__, cast(Any, vectors.__loader__).get_code(vectors.__name__))
)
