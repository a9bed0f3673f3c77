"""Whether rounding explains a coincidence in a table, such as two equal rows or an exact 0."""

import numpy as np
from scipy.special import gammainc

from cobaya_djs.storage import Array


def rounding_step(values: Array) -> float:
    """The unit of the last decimal place that the values use, or 0 beyond the eighth."""
    fits = (n for n in range(9) if np.allclose(values.round(n), values, rtol=1e-13, atol=0))
    return 10.0 ** -next(fits, np.inf)


def is_improbable(count: int, expected: float) -> bool:
    """Whether a Poisson variable reaches `count` less than once in a hundred."""
    return count > 0 and bool(gammainc(count, expected) < 0.01)


def earlier_copies(*columns: Array) -> Array:
    """For each row, the number of rows above it that are equal to it in all these columns."""
    order = np.lexsort(columns)
    same = np.logical_and.reduce([np.diff(column[order]) == 0 for column in columns])
    position = np.arange(len(order))
    copies = np.empty_like(position)
    copies[order] = position - np.maximum.accumulate(np.where(np.append(False, same), 0, position))
    return copies
