"""Working memory for kernels, as NumPy records with named fields of fixed size.

A record reaches a function as one pointer, and the compiler knows that its fields do not overlap. So loops over
them become vector instructions with no checks, nothing is allocated, and compiling is quick.
"""

from functools import cache
from typing import Annotated, Any, Self, cast, get_args, get_origin, get_type_hints

import numpy as np


class Record:
    """A subclass only declares fields: numbers, other records, or ``Annotated[np.ndarray, dtype, shape]``."""

    @classmethod
    def blank(cls) -> Self:
        """A record of zeros, to pass to a kernel."""
        return np.zeros(1, _dtype(cast(type, cls)))[0]


@cache
def _dtype(field: Any) -> np.dtype:
    if get_origin(field) is Annotated:
        return np.dtype(get_args(field)[1:])
    if issubclass(field, Record):
        hints = get_type_hints(field, include_extras=True)
        return np.dtype((np.record, [(name, _dtype(hint)) for name, hint in hints.items()]), align=True)
    return np.dtype(field)
