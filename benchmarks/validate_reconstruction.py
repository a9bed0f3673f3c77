"""The accuracy of the w(z) reconstruction and of the distance likelihoods.

    python benchmarks/validate_reconstruction.py [CHECK ...]

Needs a packages path with the real data. `bands` reads the reference chains, `emulator` calls
CAMB 20 times, and `brute_force` computes the distances of 90 million histories.
"""

import logging
import shutil
import tempfile
from pathlib import Path

import camb
import numpy as np
from checks import main
from cobaya.model import get_model
from cobaya.tools import resolve_packages_path
from scipy import stats

from cobaya_djs import GaussianStatistic, InputError, ModesStatistic, reconstruct
from cobaya_djs.cosmology.boltzmann import SETTINGS
from cobaya_djs.data.distances import H0, RDRAG, reference_distances
from cobaya_djs.data.expansion import load_expansion
from cobaya_djs.data.supernovae import PUBLISHED, load_supernovae, simulate_supernovae
from cobaya_djs.data.tables import Table
from cobaya_djs.papers import saini
from cobaya_djs.reconstruction import evidence
from cobaya_djs.reconstruction.estimator import OMEGAM, prior_root
from cobaya_djs.reconstruction.marginal import Departure
from cobaya_djs.reconstruction.posterior import SAMPLES
from cobaya_djs.reconstruction.prior import GRID, Modes, penalty
from cobaya_djs.reconstruction.probes import Probes
from cobaya_djs.reconstruction.result import estimate, make_estimator
from cobaya_djs.reconstruction.significance import lambda_p_value

PACKAGES = resolve_packages_path()
CHAINS = Path(__file__).parents[1] / "chains/reference"
TABLE_A = np.geomspace(1e-5, 1, 400)
MOCKS = 1000


def real_probes(name="union3"):
    supernovae = load_supernovae(name, packages=PACKAGES)
    return Probes(supernovae, load_expansion("desi_dr2", packages=PACKAGES))


def kernels():
    """Largest error against CAMB's finite differences, over the largest entry (bar 1e-3)."""
    modes = Modes((1, 0.02), 8, False, False)
    samples = {
        "supernovae": Probes(load_supernovae("union3", packages=PACKAGES), None),
        "BAO": Probes(None, load_expansion("desi_dr2", packages=PACKAGES)),
        "H(z)": Probes(None, load_expansion(hubble="hubble_38")),
    }
    a = np.append(np.geomspace(1e-5, 0.1, 100), np.geomspace(0.101, 1, 3000))

    def background(dw):
        table = {"use_tabulated_w": True, "wde_a_array": a, "wde_w_array": dw - 0.8}
        point = {"H0": H0, "ombh2": 0.0224, "omch2": 0.12, **table}
        return camb.get_background(camb.set_params(**SETTINGS, **point), no_thermo=True)

    def lengths(probes, result):
        distances = result.angular_diameter_distance(probes.z_distance)
        return np.concatenate([distances, result.hubble_parameter(probes.z_hubble), [RDRAG]])

    def error(ours, probes, basis):
        columns = []
        for dw in basis.T:
            step = 0.02 / abs(dw).max()
            up, down = (probes.predict(lengths(probes, background(s * dw))) for s in (step, -step))
            columns.append((up - down) / (2 * step))
        return abs(ours.T - columns).max() / np.abs(columns).max()

    centre = background(0 * a)
    omegam = centre.Params.omegam
    for name, probes in samples.items():
        state = lengths(probes, centre), centre.hubble_parameter(GRID.z), omegam * (H0 / 100) ** 2
        ours = Departure(probes, modes, False).kernel(*state)
        yield f"{name}, modes of the likelihood", error(ours, probes, modes.family.basis(a))
        estimator = make_estimator(probes, 20, (omegam, 0))
        ours = estimator.kernel(np.append(np.full(20, 0.2), np.zeros(3)))[:, :-3]
        hats = [np.interp(-np.log(a), np.log1p(estimator.z), row) for row in np.eye(20)]
        yield f"{name}, nodes of the estimator", error(ours, probes, np.transpose(hats))


def paper():
    """Noise-free errors in w below z = 1.4 (bar 0.002 once iterated), and the sweet spots."""
    with tempfile.TemporaryDirectory() as folder:
        yield from saini.saini_figures(Path(folder)).items()


def generated_packages(folder):
    """A packages path in which the large samples have generated covariances."""
    data = Path(folder, "data")
    for name in "sn_data", "bao_data":
        shutil.copytree(Path(PACKAGES, "data", name), data / name, copy_function=shutil.copyfile)
    for path in data.glob("sn_data/*/"):
        path.chmod(0o755)
    for name in "pantheonplus", "desy5", "desdovekie":
        table, target = (data / "sn_data" / file for file in PUBLISHED[name])
        size = len(Table(table))
        shared = np.random.default_rng(size).normal(0, 0.01, (size, 20))
        matrix = shared @ shared.T + 0.15**2 * np.eye(size) * (name != "desy5")
        if name == "desdovekie":
            np.savez(target, nsn=[size], cov=np.linalg.inv(matrix)[np.triu_indices(size)])
        else:
            np.savetxt(target, matrix, "%.8g", delimiter="\n", header=str(size), comments="")
    return folder


def stock():
    """Largest difference in chi2 from Cobaya's likelihoods over 50 cosmologies (bar 0.01)."""
    box = {"omch2": [0.08, 0.16], "H0": [55, 85], "w": [-2, -0.4], "wa": [-2, 0.4]}
    points = np.random.default_rng(0).uniform(*np.transpose(list(box.values())), (50, len(box)))
    with tempfile.TemporaryDirectory() as folder:
        info = {
            "theory": {"camb": {"extra_args": SETTINGS}},
            "params": {"ombh2": 0.0224} | {name: {"prior": span} for name, span in box.items()},
            "packages_path": generated_packages(folder),
            "debug": logging.ERROR,
        }
        for theirs in [*(f"sn.{name}" for name in PUBLISHED), "bao.desi_dr2"]:
            probe, name = theirs.replace("sn.", "supernovae.").split(".")
            ours = {"cobaya_djs.LinearResponse": {probe: name, "free_form": False}}
            models = [get_model(info | {"likelihood": block}) for block in (ours, {theirs: None})]
            logs = np.array([[model.logpost(point) for model in models] for point in points])
            yield theirs, 2 * np.ptp(logs, axis=1).max()


def union3():
    """Omega_m from Union3 alone in flat LCDM (published: 0.356 +0.028 -0.026)."""
    fit = reconstruct(supernovae="union3").facts["lcdm"]
    yield "Omega_m", fit["omegam"]
    yield "sigma", fit["omegam_sigma"]
    yield "shift in sigma (bar 0.2)", (fit["omegam"] - 0.356) / fit["omegam_sigma"]


def sigmas(result):
    return np.append(result.sigma, result.facts["free"]["omegam_sigma"])


def seeds():
    """Union3 + DESI DR2, 20 seeds, against a run 20 times as long (bars 5% and 0.1 sigma)."""
    runs = [reconstruct(supernovae="union3", bao="desi_dr2", seed=seed) for seed in range(20)]
    mocks = 20 * runs[0].facts["mocks"]
    long = estimate(make_estimator(real_probes()), mocks=mocks, seed=20, samples=20 * SAMPLES)
    errors = np.array([sigmas(run) / sigmas(long) - 1 for run in runs])
    tests = stats.norm.isf([run.facts["p_value"] / 2 for run in (long, *runs)])
    yield "sigma of Omega_m", sigmas(long)[-1]
    yield "its largest relative error", abs(errors[:, -1]).max()
    yield "largest relative error of a sigma of w", abs(errors[:, :-1]).max()
    yield "test of w = -1 in sigma", tests[0]
    yield "its largest error", abs(tests[1:] - tests[0]).max()


def weighted_prior(estimator, weights, millions):
    """Draws from the prior and their likelihoods, less those too unlikely to matter.

    BAO go as 1 / r_drag and fix it to 0.2%, so it is integrated out by Laplace's method.
    """
    root, rng = prior_root(penalty(estimator.z, weights)), np.random.default_rng(0)
    colour, probes = np.linalg.inv(np.linalg.cholesky(root.T @ root)), estimator.probes
    kept, chi2 = [], []
    for _ in range(500 * millions):
        points = rng.standard_normal((2000, len(colour))) @ colour
        low, high = estimator.omegam_bounds
        points = points[(low < points[:, OMEGAM]) & (points[:, OMEGAM] < high)]
        points[:, -1], cost = 0, 0
        with np.errstate(all="ignore"):
            model = estimator.predict(points).T
            if probes.uses_rdrag:
                bao = model[:, -len(probes.expansion.z) :]
                scale = bao @ probes.data[-bao.shape[1] :] / np.sum(bao**2, axis=1)
                bao *= scale[:, None]
                cost = (np.log(scale) / 0.3) ** 2 + np.log(np.mean(bao**2, axis=1))
            cost += np.sum((probes.data - model) ** 2, axis=1)
        near = cost < np.nanmin(cost) + 30
        kept.append(points[near])
        chi2.append(cost[near])
    chi2 = np.concatenate(chi2)
    return np.vstack(kept), np.exp((chi2.min() - chi2) / 2)


def brute_force():
    """The walkers, at their default length, against weighted draws from the prior (bar 5%)."""
    precise = simulate_supernovae(error=0.002, rng=np.random.default_rng(1))
    for label, probes, millions in [
        ("Union3 + DESI DR2", real_probes(), 30),
        ("DESI DR2", Probes(None, load_expansion("desi_dr2", packages=PACKAGES)), 15),
        ("Pantheon+ + DESI DR2", real_probes("pantheonplus"), 20),
        ("Union3", Probes(load_supernovae("union3", packages=PACKAGES), None), 1),
        ("H(z)", Probes(None, load_expansion(hubble="hubble_38")), 8),
        ("simulated", Probes(load_supernovae("simulated"), None), 3),
        ("simulated, 0.2% in distance", Probes(precise, None), 13),
    ]:
        estimator = make_estimator(probes)
        result = estimate(estimator)
        points, weights = weighted_prior(estimator, result.facts["weights"], millions)
        values = np.column_stack([points[:, :OMEGAM] - 1, estimator.nuisance(points)[0]])
        weights /= weights.sum()
        mean = weights @ values
        sigma = (weights @ (values - mean) ** 2) ** 0.5
        noise = (weights**2 @ ((values - mean) ** 2 / sigma**2 - 1) ** 2) ** 0.5 / 2
        shifts = (np.append(result.w, result.facts["free"]["omegam"]) - mean) / sigma
        yield (
            label,
            f"sigma of Omega_m {sigmas(result)[-1]:.4f} against {sigma[-1]:.4f}; "
            f"all sigmas within {abs(sigmas(result) / sigma - 1).max():.1%}, "
            f"where the prior's draws scatter by up to {noise.max():.1%}; "
            f"means within {abs(shifts).max():.3f} sigma",
        )


def coverage():
    """How often 68% bands hold the true w, on mocks of Union3 + DESI DR2 (bar 0.65 to 0.71).

    w, on 20 nodes, and Omega_m = 0.3 +- 0.02 come from the priors of the fit. Fits that stop
    with an error count as misses.
    """
    probes, hyperprior = real_probes(), evidence.WEIGHTS
    cases = {
        "weights (1, 0.02), known": ([(1, 0.02)], (1, 0.02)),
        "weights from their own prior, chosen by evidence": (hyperprior, "evidence"),
    }
    for label, (truths, rule) in cases.items():
        rng, estimator = np.random.default_rng(1), make_estimator(probes, 20, (0.3, 0.02))
        hits = np.zeros(MOCKS)
        for index in range(MOCKS):
            root = penalty(estimator.z, rng.choice(truths))
            truth = np.linalg.lstsq(root, rng.standard_normal(len(root)), rcond=None)[0]
            point = np.append(truth, rng.standard_normal(3))
            estimator.probes = probes.mock(estimator.predict(point), rng)
            try:
                result = estimate(estimator, rule, mocks=20, seed=index, samples=150)
            except InputError:
                continue
            hits[index] = np.mean(abs(1 + result.w - truth) < result.sigma)
        yield label, hits.mean()


def false_alarms():
    """How often the test of w = -1 rejects LCDM mocks at 5% (bar 0.035 to 0.065)."""
    simulated = Probes(load_supernovae("simulated"), None)
    for label, probes in ("Union3 + DESI DR2", real_probes()), ("SNAP-like", simulated):
        rng, estimator = np.random.default_rng(2), make_estimator(probes)
        prediction = estimator.predict(np.zeros(len(estimator.z) + 3))
        rejected = 0
        for _ in range(MOCKS):
            estimator.probes = probes.mock(prediction, rng)
            null = estimator.fit_constant(free=False)
            rejected += lambda_p_value(estimator, null, MOCKS, rng) <= 0.05
        yield label, rejected / MOCKS


def divergence():
    """LCDM posteriors from D_JS against chi2 (bars: shift 0.1 sigma, width 5%)."""
    for name, options, omegams, scales in [
        ("DESI DR2", {"bao": "desi_dr2"}, (0.25, 0.35), (0.98, 1.07)),
        ("H(z)", {"hubble": "hubble_38"}, (0.15, 0.45), (0.88, 1.2)),
    ]:
        data = load_expansion(**options, packages=PACKAGES)
        grid = np.linspace(*omegams, 60), np.linspace(*scales, 60)  # Omega_m and H0 / 67.32
        models = [
            data.predict(comoving / scale, hubble / scale, RDRAG)
            for comoving, hubble in (reference_distances(data.z, omegam=om) for om in grid[0])
            for scale in grid[1]
        ]
        points = np.reshape(np.meshgrid(grid[0], H0 * grid[1], indexing="ij"), (2, -1))
        means, widths = [], []
        for kind in GaussianStatistic, ModesStatistic:
            weights = np.exp(
                -0.5 * np.array([*map(kind(data.values, data.covariance).chi2, models)])
            )
            means.append(np.average(points, axis=1, weights=weights))
            widths.append(np.cov(points, aweights=weights, ddof=0).diagonal() ** 0.5)
        yield f"{name}, shift in sigma", max(abs(means[1] - means[0]) / widths[0])
        yield f"{name}, change of width", max(abs(widths[1] / widths[0] - 1))


def bands(closed=CHAINS / "freeform_djs", sampled=CHAINS / "freeform_sampled"):
    """The closed-form band against the sampled one below z = 2 (bars 0.25 sigma and 15%)."""
    first, second = reconstruct(closed), reconstruct(sampled)
    near = first.z < 2
    yield "largest shift in sigma", max((abs(first.w - second.w) / second.sigma)[near])
    yield "largest change of width", max(abs(first.sigma / second.sigma - 1)[near])


def emulator(count=20):
    """d' C^-1 d of emulator - CAMB in plik_lite, for histories drawn from the prior (bar 0.02)."""
    plik = "planck_2018_highl_plik.TTTEEE_lite_native"
    table = {"use_tabulated_w": True, "wde_a_array": TABLE_A.tolist()}
    fixed = {"ombh2": 0.0224, "omch2": 0.12, "tau": 0.054, "As": 2.1e-9, "ns": 0.965}
    params = fixed | {"thetastar": 0.010411, "A_planck": 1.0}
    params |= {"w": {"prior": [-1.2, -0.7]}, "wa": {"prior": [-1, 0]}}
    models = [
        get_model(
            {
                "theory": {
                    "cobaya_djs.FreeFormW": None,
                    name: {"requires": ["wde_w_array"], "extra_args": SETTINGS | table},
                },
                "likelihood": {plik: None},
                "params": params,
                "debug": logging.ERROR,
            }
        )
        for name in ("cobaya_djs.Emulator", "camb")
    ]
    like = models[1].likelihood[plik]
    like.X_data = 0 * like.X_data  # so that its chi2 is that of a difference of spectra
    errors = []
    for point in models[1].prior.sample(count, random_state=np.random.default_rng(3)):
        if not all(np.isfinite(model.logpost(point)) for model in models):
            errors.append(np.inf)
            continue
        ours, exact = (model.provider.get_Cl(ell_factor=True) for model in models)
        differences = (ours[name][:2509] - exact[name][:2509] for name in ("tt", "te", "ee"))
        errors.append(like.get_chi_squared(0, *differences))
    yield "median", np.median(errors)
    yield "largest", max(errors)


if __name__ == "__main__":
    checks = [kernels, paper, stock, union3, seeds, brute_force, coverage, false_alarms]
    main([*checks, divergence, bands, emulator])
