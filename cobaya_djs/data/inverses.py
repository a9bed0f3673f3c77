"""Whether a total covariance suits its table, or is more likely the inverse of one."""

import numpy as np
from scipy import linalg

from cobaya_djs.data.chance import rounding_step
from cobaya_djs.data.covariance import Covariance
from cobaya_djs.data.tables import Table
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array

MEND = "Give the covariance, not its inverse. If the matrix is right, add its errors as `sigma`."
_LOG_ODDS = 7  # a thousand to one


def confirmed_by_errors(
    covariance: Covariance, table: Table, column: int | None, hint: str = ""
) -> bool:
    """Whether the table has errors that bear the covariance out. Stop if they contradict it."""
    errors = np.zeros(1) if column is None else table.numbers(column)
    if not np.all(errors > 0):
        return False
    ratio = np.median(covariance.sigma / errors)
    if ratio >= 10 and len(errors) > 1 and np.ptp(errors) == 0:
        return False  # one tiny number in every row only holds the place of the errors

    def mismatch(sigma: Array) -> float:
        return float(np.median(abs(np.log(sigma / errors))))

    own = mismatch(covariance.sigma)
    # The inverse's errors are 1 / sigma at least, which often rules it out without inverting.
    could_be_inverse = own > max(0.1, 3 * mismatch(np.maximum(1 / covariance.sigma, errors)))
    if not 0.9 < ratio < 10 or (could_be_inverse and own > 3 * mismatch(covariance.inverse_sigma)):
        raise InputError(
            f"The errors in the covariance are {ratio:.2g} times those in {table.name}. Give the "
            f"total covariance, in the table's units, and not its inverse or correlations.{hint}"
        )
    return True


def check_scatter(
    name: str, covariance: Covariance, position: Array, values: Array, shapes: Array
) -> None:
    """Stop if the scatter about a smooth model fits the inverse of the matrix far better.

    The model is the first of `shapes`, plus each of them times any quadratic in `position`.
    """
    x = (position - position.mean()) / (np.ptp(position) or 1)
    templates = np.vstack([shapes * x**power for power in range(3)]).T
    columns = np.column_stack([values - shapes[0], linalg.orth(templates)])
    freedom = len(values) - columns.shape[1] + 1
    if freedom < 3:
        return

    def fit(white: Array) -> tuple[float, float, Array]:
        """chi^2 per degree of freedom, the log of the fit's precision, and the residuals."""
        best, _, _, singular = np.linalg.lstsq(white[:, 1:], white[:, 0], rcond=None)
        weights = np.append(1, -best)
        return np.sum((white @ weights) ** 2) / freedom, np.log(singular).sum(), columns @ weights

    own, own_precision, _ = fit(covariance.whiten(columns))
    inverted, precision, residuals = fit(covariance.whiten(covariance.matrix @ columns))
    # A forecast has no noise: what is left of it is smooth, or comes of rounding.
    left = (residuals * covariance.sigma)[np.argsort(position, kind="stable")]
    noiseless = left[1:] @ left[:-1] > left @ left / 4 or np.std(residuals) < rounding_step(values)
    if not 0.01 < inverted < 10 or (own < 4 and noiseless):
        return
    # Honest errors may be off by a factor of two, so within that only their pattern counts.
    scale = np.clip(own, 1 / 4, 4)
    misfit = freedom / 2 * (own / scale + np.log(scale) - inverted)
    if misfit + np.linalg.slogdet(covariance.matrix)[1] + own_precision - precision > _LOG_ODDS:
        raise InputError(
            f"The scatter of {name} fits the inverse of its covariance far better than the matrix "
            f"itself (chi2 per degree of freedom: {inverted:.2g} and {own:.2g}). {MEND}"
        )
