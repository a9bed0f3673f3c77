"""FastMCMC beside mcmc on posteriors with known answers: python benchmarks/sampler.py [TARGET ...]

Errors are in units of the true standard deviation, as the mean and the scatter over seeds.
"""

import argparse
import logging
from dataclasses import dataclass, field

import cobaya
import numpy as np
from cobaya.likelihood import Likelihood
from cobaya.log import LoggedError
from cobaya.model import get_model
from cobaya.theory import Theory
from scipy import stats

SAMPLERS = ("cobaya_djs.FastMCMC", "mcmc")
LIMITS = (0.025, 0.975)
DRAWS = 2_000_000


class Counted(Theory):
    """Counts the calls that change the parameters that it takes."""

    calls = 0

    def get_can_provide(self):
        return ["taken"]

    def calculate(self, state, want_derived=True, **point):
        self.calls += 1
        state["taken"] = list(point.values())


class Toy(Likelihood):
    density = None

    def get_requirements(self):
        return {"taken": None}

    def logp(self, _derived=None, **point):
        return self.density(np.array([*self.provider.get_result("taken"), *point.values()]))


@dataclass
class Target:
    """`truth` has the standard deviation and the 95% limits of the first parameters."""

    info: dict
    truth: np.ndarray
    options: dict = field(default_factory=dict)
    seeds: int = 20


def summary(points, weights):
    sigma = np.sqrt(np.diag(np.atleast_2d(np.cov(points.T, aweights=weights))))
    limits = np.quantile(points, LIMITS, axis=0, weights=weights, method="inverted_cdf")
    return np.vstack([sigma, limits])


def toy(density, draws, size, start=0.0, bounds=(-100, 100), slow=None, **options):
    names, slow = [f"x{index}" for index in range(size)], slow or size
    block = {"prior": list(bounds), "ref": {"dist": "norm", "loc": start, "scale": 0.1}}
    counted = {"external": Counted, "speed": 1}
    likelihood = {"external": Toy, "density": density, "speed": 100}
    info = {
        "theory": {"slow": {**counted, "input_params": names[:slow]}},
        "likelihood": {"toy": {**likelihood, "input_params": names[slow:]}},
        "params": {name: {**block, "proposal": 1} for name in names},
    }
    return Target(info, summary(draws, np.ones(len(draws))), {"measure_speeds": False, **options})


def two_modes(rng, size=2):
    """Unit Gaussians 7 sigma apart. Chains start in one."""

    def density(x):
        return np.logaddexp(0, 7 * x[0] - 24.5) - x @ x / 2

    draws = rng.standard_normal((DRAWS, 2))
    draws[::2, 0] += 7
    return toy(density, draws, size)


def two_modes_in_6d(rng):
    return two_modes(rng, 6)


def banana(rng):
    x, y = rng.standard_normal((2, DRAWS))
    return toy(lambda p: -(p[0] ** 2 + 4 * (p[1] - p[0] ** 2) ** 2) / 2, np.c_[x, x**2 + y / 2], 2)


def funnel(rng):
    """Neal's, with a width exp(x0 / 2) in two more parameters and x0 of width 1.5."""
    v, x = rng.standard_normal((2, DRAWS)) * [[1.5], [1]]

    def density(p):
        return -((p[0] / 1.5) ** 2 + p[1:] @ p[1:] * np.exp(-p[0])) / 2 - p[0]

    return toy(density, np.c_[v, x * np.exp(v / 2)], 3)


def heavy_tail(rng):
    """Student's t with four degrees of freedom."""
    draws = stats.multivariate_t(np.zeros(3), df=4).rvs(DRAWS, rng)
    return toy(lambda x: -3.5 * np.log1p(x @ x / 4), draws[abs(draws).max(axis=1) < 100], 3)


def hard_edge(rng):
    """Exponentials that peak in the corner of the prior."""
    return toy(lambda x: -x.sum(), rng.exponential(size=(DRAWS, 3)), 3, 1.0, (0, 100))


def correlated(rng, size, **options):
    covariance = 0.5 ** abs(np.subtract.outer(range(size), range(size)))
    precision = np.linalg.inv(covariance)
    draws = rng.standard_normal((DRAWS, 2))
    return toy(lambda x: -x @ precision @ x / 2, draws, size, **options)


def thirty_dimensions(rng):
    return correlated(rng, 30, Rminus1_stop=0.04)


def slow_and_fast(rng):
    """Six parameters that are a hundred times slower than fifteen others."""
    target = correlated(rng, 21, slow=6)
    target.seeds = 3
    return target


def curved(rng):
    """Union3 alone in w0waCDM, against a grid."""
    axes = {
        "omch2": (0.001, 0.4, 0.14, 0.005),
        "w": (-3, 1, -0.95, 0.02),
        "wa": (-20, 2, -0.2, 0.05),
    }
    params = {
        name: {"prior": [low, high], "ref": [centre, step], "proposal": step}
        for name, (low, high, centre, step) in axes.items()
    }
    info = {
        "theory": {"cobaya_djs.Emulator": None},
        "likelihood": {"cobaya_djs.LinearResponse": {"supernovae": "union3", "free_form": False}},
        "params": {"H0": 70, "ombh2": 0.0224, **params},
    }
    low, high = np.transpose([axis[:2] for axis in axes.values()])
    grid = low + (high - low) * stats.qmc.Sobol(3, rng=rng).random_base2(19)
    model = get_model(info, debug=logging.CRITICAL)
    logpost = np.array([model.logpost(point) for point in grid])
    options = {"Rminus1_stop": 0.005, "learn_every": "100d", "measure_speeds": False}
    truth = summary(grid, np.exp(logpost - logpost.max()))
    return Target(info, truth, {**options, "oversample_power": 0}, seeds=30)


TARGETS = [curved, two_modes, two_modes_in_6d, banana, funnel, heavy_tail, hard_edge]
TARGETS += [thirty_dimensions, slow_and_fast]


def sample(target, sampler, seed):
    """The summary of one chain and its slow calls, or None if it aborts."""
    info = {**target.info, "sampler": {sampler: {**target.options, "seed": seed}}}
    try:
        run = cobaya.run(info, debug=logging.CRITICAL)[1]
    except LoggedError:
        return None
    rows = run.samples(skip_samples=0.3)
    points = rows[rows.sampled_params[: target.truth.shape[1]]].to_numpy()
    theory = next(iter(run.model.theory.values()))
    calls = getattr(theory, "calls", run.n_steps_raw + len(getattr(run, "_scouted", ())))
    return summary(points, rows["weight"].to_numpy()), calls


def report(name, target, sampler, seeds):
    runs = [sample(target, sampler, seed) for seed in range(seeds)]
    done = [run for run in runs if run]
    print(f"{name}, {sampler}: {seeds - len(done)} of {seeds} abort", end="")
    if done:
        found = np.array([run[0] for run in done])
        print(f", median {np.median([run[1] for run in done]):,.0f} calls")
        errors = (found - target.truth) / target.truth[0]
        for row, label in enumerate(("sigma", "lower", "upper")):
            pairs = zip(errors[:, row].mean(axis=0), errors[:, row].std(axis=0), strict=True)
            cells = " ".join(f"{mean:+.3f} +- {scatter:.3f} " for mean, scatter in pairs)
            first = f"median {np.median(found[:, row, 0]):.4f}, truth {target.truth[row, 0]:.4f}"
            print(f"  {label} {cells} first: {first}")
    print(flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=[each.__name__ for each in TARGETS])
    parser.add_argument("--sampler", choices=SAMPLERS, help="only this one")
    parser.add_argument("--seeds", type=int)
    arguments = parser.parse_args()
    for name in arguments.targets:
        target = {each.__name__: each for each in TARGETS}[name](np.random.default_rng(0))
        for sampler in [arguments.sampler] if arguments.sampler else SAMPLERS:
            report(name, target, sampler, arguments.seeds or target.seeds)
