"""Fits a `Polynomial`, choosing its terms greedily by leave-one-out error.

No library serves. scikit-learn's matching pursuit needs every candidate in memory, which is
millions of monomials here, and picks terms for each output apart. This grows the candidates from
the terms already chosen, and shares them among all outputs so that they are evaluated once.
"""

import numpy as np
from scipy import linalg

from cobaya_djs.emulator.polynomial import Polynomial
from cobaya_djs.storage import Array

_HANDICAP = 0.8  # for each degree: lower orders win a near tie, and behave better in the corners
_DEPENDENT = 1e-9  # the squared norm below which a candidate only repeats the chosen terms
_LEADING = 40  # principal components of the outputs, by which terms are chosen

Term = tuple[int, ...]  # the variables of a monomial, sorted, with repeats


def _index(terms: list[Term]) -> Array:
    """Terms as columns of variable numbers. Variable 0 is the constant 1 and pads them."""
    degree = max(1, *map(len, terms))
    return np.array([term + (0,) * (degree - len(term)) for term in terms], dtype=np.intp).T.copy()


def _monomials(variables: Array, terms: list[Term]) -> Array:
    return np.array([variables[:, list(term)].prod(axis=1) for term in terms])


def choose_terms(variables: Array, targets: Array, importance: Array, most: int) -> list[Term]:
    """Forward selection: each round offers every chosen term times every variable.

    Returns the terms up to the least leave-one-out error, which is averaged as a square
    root so that a few hard points do not decide.
    """
    count, width = variables.shape
    most = min(most, count // 2)
    terms: list[Term] = []
    basis = np.empty((0, count))
    residual = targets * importance[:, None]
    errors = []
    while len(terms) < most:
        offers = {tuple(sorted((*term, i))) for term in terms for i in range(1, width)}
        pool = sorted(offers.union([()]).difference(terms))
        columns = _monomials(variables, pool) * importance
        columns /= np.linalg.norm(columns, axis=1, keepdims=True) + 1e-300
        columns -= columns @ basis.T @ basis
        overlap, norms = columns @ residual, np.einsum("ij,ij->i", columns, columns)
        handicap = _HANDICAP ** np.array([len(term) for term in pool])
        for _ in range(min(1 + len(terms) // 8, most - len(terms))):
            gain = np.einsum("ij,ij->i", overlap, overlap) / np.maximum(norms, _DEPENDENT)
            best = int(np.argmax(gain * handicap * (norms > _DEPENDENT)))
            direction = columns[best] - basis @ columns[best] @ basis
            direction /= np.linalg.norm(direction)
            along, explained = columns @ direction, direction @ residual
            overlap -= np.outer(along, explained)
            norms -= along**2
            residual = residual - np.outer(direction, explained)
            basis = np.vstack([basis, direction])
            terms.append(pool[best])
            freedom = np.maximum(1 - np.einsum("ij,ij->j", basis, basis), _DEPENDENT)
            errors.append(np.mean(np.linalg.norm(residual, axis=1) / freedom))
    return terms[: int(np.argmin(errors)) + 1]


def fit_polynomial(
    features: Array,
    transform: Array,
    targets: Array,
    most: int,
    importance: Array | None = None,
    known: Array | None = None,
) -> Polynomial:
    """Least squares in the variables `transform @ features`, with at most `most` terms.

    `targets` (points, outputs) are in units of their tolerance. `known` marks the entries
    that were measured; the others are ignored.
    """
    variables = features @ transform.T
    low, high = variables[:, 1:].min(axis=0), variables[:, 1:].max(axis=0)
    transform = transform.copy()
    transform[1:, 0] -= (low + high) / 2
    transform[1:] /= (high - low)[:, None] / 2
    variables = features @ transform.T
    importance = np.ones(len(features)) if importance is None else importance
    known = np.ones(targets.shape, dtype=bool) if known is None else known
    complete = targets[:, known.all(axis=0)]
    left, values, _ = np.linalg.svd(complete, full_matrices=False)
    terms = choose_terms(variables, (left * values)[:, :_LEADING], importance, most)
    design = _monomials(variables, terms).T
    coefficients = np.zeros((len(terms), targets.shape[1]))
    patterns, pattern_of = np.unique(known, axis=1, return_inverse=True)
    for number, rows in enumerate(patterns.T):
        # Outputs that few points reach get only the leading terms.
        used = len(terms) if rows.all() else min(len(terms), 1 + rows.sum() // 4)
        outputs, scale = pattern_of.ravel() == number, importance[rows, None]
        solution = linalg.lstsq(
            design[rows, :used] * scale, targets[rows][:, outputs] * scale, lapack_driver="gelsy"
        )
        coefficients[:used, outputs] = solution[0]
    return Polynomial(transform, _index(terms), coefficients)
