"""Loading a download's pickle as data: nothing that the file names is imported or called.

NumPy's own constructors are not let in either, since an array of objects over a forged buffer
corrupts memory. Stand-ins turn its arrays into nested lists, as in the same data saved as JSON.
"""

import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np

from curation.sources.layouts import altered


class _Dtype:
    def __init__(self, code: str, *_flags: object) -> None:
        if not re.fullmatch(r"[biufSU]\d+", code):
            raise pickle.UnpicklingError(f"it has an array of type {code}")
        self.code = code

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.code = {"<": "<", ">": ">"}.get(state[1], "") + self.code


class _Array(list):
    def __init__(self, *_placeholders: object) -> None:
        super().__init__()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        shape, dtype, fortran, data = state[-4:]
        self.extend(_values(data, dtype, shape, "F" if fortran else "C"))


def _values(data: bytes | str, dtype: _Dtype, shape: tuple[int, ...], order: Any) -> Any:
    array = np.frombuffer(_bytes(data), dtype.code).reshape(shape, order=order)
    return (array.astype(str) if array.dtype.kind == "S" else array).tolist()


def _scalar(dtype: _Dtype, data: bytes | str) -> Any:
    return _values(data, dtype, (), "C")


def _bytes(data: bytes | str, _codec: str = "") -> bytes:
    return data.encode("latin-1") if isinstance(data, str) else data


_STAND_INS: dict[str, Any] = {
    "numpy.dtype": _Dtype,
    "numpy.ndarray": None,
    "numpy.core.multiarray._reconstruct": _Array,
    "numpy.core.multiarray.scalar": _scalar,
    "numpy.core.numeric._frombuffer": _values,
    "_codecs.encode": _bytes,
    "builtins.set": set,
    "builtins.frozenset": frozenset,
    "collections.OrderedDict": dict,
}


class _DataOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        key = f"{module}.{name}".replace("._core.", ".core.").replace("__builtin__.", "builtins.")
        if key not in _STAND_INS:
            raise pickle.UnpicklingError(f"it asks to run {module}.{name}")
        return _STAND_INS[key]


def load(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            return _DataOnly(file, encoding="latin-1").load()  # As Python 2 wrote its strings.
    except Exception as error:  # A damaged pickle can raise any kind.
        raise altered(path, f"cannot be read as plain data: {error}") from error
