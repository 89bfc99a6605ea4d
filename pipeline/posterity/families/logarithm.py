"""A natural logarithm that gives the same bits on every machine.

Those of C libraries, and the vectorised ones of NumPy and Polars, differ in the last bit. This one uses only
addition, multiplication and division, which IEEE 754 fixes. Stored ledgers depend on it, so it must never change.
"""

import numpy as np

from posterity.families.arrays import Array

_ROOT_HALF = 0.7071067811865476
_LOG_TWO = 0.6931471805599453
_TERMS = 11


def portable_log(x: Array) -> Array:
    """Within a few units in the last place; NaN unless x is positive and finite.

    With x = m * 2^e and s = (m - 1) / (m + 1), it is e log 2 + 2 (s + s^3/3 + s^5/5 + ...), and |s| < 0.172.

    >>> portable_log(np.array([1.0, 10.0])).tolist()
    [0.0, 2.3025850929940455]
    """
    mantissa, exponent = np.frexp(np.where((x > 0) & (x < np.inf), x, np.nan))
    small = mantissa < _ROOT_HALF
    mantissa = mantissa * (1.0 + small)
    s = (mantissa - 1) / (mantissa + 1)
    square, series = s * s, np.zeros_like(s)
    for term in range(_TERMS, 0, -1):
        series += 1 / (2 * term + 1)
        series *= square
    logarithm: Array = (exponent - small) * _LOG_TWO + 2 * (s + s * series)
    return logarithm
