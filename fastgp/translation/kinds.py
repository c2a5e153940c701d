"""The kinds of value on which one Python expression can mean different things."""

from enum import IntEnum
from itertools import product
from typing import Any, NamedTuple

import numpy as np


class Form(IntEnum):
    PYTHON = 0  # dividing by zero raises
    NUMPY = 1  # one NumPy number
    ARRAY = 2  # a column
    EITHER = 3  # one of the first two, depending on a branch


class Type(IntEnum):
    NUMBER = 0
    INTEGER = 1  # computed as a float, but never -0
    BIT = 2  # an integer that is 0 or 1, which `&` accepts
    BOOL = 3  # for NumPy, a sum of these is their "or"


class Kind(NamedTuple):
    form: Form
    type: Type = Type.NUMBER

    def example(self) -> Any:
        value = np.array([(0.5, 2, 1, True)[self.type]] * 3)
        return (value.item(0), value[0], value)[self.form]


KINDS = [Kind(*pair) for pair in product(Form, Type)]


def kind_of(value: Any) -> Kind | None:
    """That of a single real number."""
    form = Form.NUMPY if isinstance(value, np.generic | np.ndarray) else Form.PYTHON
    match value.item() if form and not value.ndim else value:
        case bool():
            return Kind(form, Type.BOOL)
        case int(whole) if abs(whole) <= 2**53:
            return Kind(form, Type.BIT if whole in (0, 1) else Type.INTEGER)
        case float() if not form or value.dtype == np.float64:
            return Kind(form)
    return None
