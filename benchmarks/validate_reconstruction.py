"""The accuracy of the w(z) reconstruction and of the distance likelihoods.

    python benchmarks/validate_reconstruction.py [CHECK ...]

Needs a packages path with the real data. `bands` reads the reference chains, `emulator` calls
CAMB 20 times, and `brute_force` and `curved` compute the distances of 90 and 45 million histories.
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

from cobaya_djs import GaussianStatistic, InputError, ModesStatistic, Surrogate, reconstruct
from cobaya_djs.cosmology.parameters import Contents
from cobaya_djs.data.catalogue import named_set, shipped_sets
from cobaya_djs.data.distances import H0, RDRAG, reference_distances
from cobaya_djs.data.expansion import load_expansion
from cobaya_djs.data.supernovae import load_supernovae, simulate_supernovae
from cobaya_djs.data.tables import Table
from cobaya_djs.papers import saini
from cobaya_djs.reconstruction import evidence
from cobaya_djs.reconstruction.defaults import MOCKS
from cobaya_djs.reconstruction.estimate import estimate
from cobaya_djs.reconstruction.estimator import make_estimator
from cobaya_djs.reconstruction.marginal import Departure
from cobaya_djs.reconstruction.posterior import SAMPLES
from cobaya_djs.reconstruction.prior import KERNEL_GRID, penalty
from cobaya_djs.reconstruction.probes import Lengths, Probes
from cobaya_djs.reconstruction.significance import lambda_p_value

PACKAGES = resolve_packages_path()
CHAINS = Path(__file__).parents[1] / "chains/reference"
SETTINGS = dict(Surrogate().description.settings)  # of CAMB
TABLE_A = np.geomspace(1e-5, 1, 400)
DATA_SETS = 1000  # simulated ones, for each rate that is measured
BATCH = 2000  # draws from the prior that are held in memory at once


def real_probes(name="union3"):
    supernovae = load_supernovae(name, packages=PACKAGES)
    return Probes(supernovae, load_expansion("desi_dr2", packages=PACKAGES))


def kernels():
    """Largest error against CAMB's finite differences, over the largest entry (bar 1e-3)."""
    for omk in 0, -0.15, 0.15:
        for label, error in kernel_errors(omk):
            yield f"omk = {omk}, {label}", error


def kernel_errors(omk):
    samples = {
        "supernovae": Probes(load_supernovae("union3", packages=PACKAGES), None),
        "BAO": Probes(None, load_expansion("desi_dr2", packages=PACKAGES)),
        "H(z)": Probes(None, load_expansion(hubble="hubble_38")),
    }
    a = np.append(np.geomspace(1e-5, 0.1, 100), np.geomspace(0.101, 1, 3000))

    def background(dw):
        table = {"use_tabulated_w": True, "wde_a_array": a, "wde_w_array": dw - 0.8}
        point = {"H0": H0, "ombh2": 0.0224, "omch2": 0.12, "omk": omk, **table}
        return camb.get_background(camb.set_params(**SETTINGS, **point), no_thermo=True)

    def lengths(probes, result):
        distances = result.angular_diameter_distance(probes.z_distance)
        return Lengths(distances, result.hubble_parameter(probes.z_hubble), RDRAG)

    def error(ours, probes, basis):
        columns = []
        for dw in basis.T:
            step = 0.02 / abs(dw).max()
            up, down = (probes.predict(lengths(probes, background(s * dw))) for s in (step, -step))
            columns.append((up - down) / (2 * step))
        return abs(ours.T - columns).max() / np.abs(columns).max()

    centre = background(0 * a)
    omegam = centre.Params.omegam
    contents = Contents.with_matter(omegam * (H0 / 100) ** 2, np.zeros(0), omk)
    for name, probes in samples.items():
        departure = Departure(probes, (1, 0.02), 8, orthogonal_to=[], anchored=False)
        about = departure.friedmann.from_hubble(
            contents, H0, centre.hubble_parameter(KERNEL_GRID.z)
        )
        response = departure.response(lengths(probes, centre), about)
        modes = departure.basis(a, response)
        yield f"{name}, modes of the likelihood", error(response.kernel, probes, modes)
        estimator = make_estimator(probes, 20, (omegam, 0), (omk, 0))
        point = np.zeros(estimator.layout.size)
        point[estimator.layout.w] = 0.2
        ours = estimator.kernel(point)[:, estimator.layout.w]
        hats = [np.interp(-np.log(a), np.log1p(estimator.z), row) for row in np.eye(20)]
        yield f"{name}, nodes of the estimator", error(ours, probes, np.transpose(hats))


def paper():
    """Noise-free errors in w below z = 1.4 (bar 0.002 once iterated), and the sweet spots."""
    with tempfile.TemporaryDirectory() as folder:
        yield from saini.saini_figures(Path(folder)).items()


def generated_packages(folder):
    """A packages path in which DES-SN5YR has generated systematics."""
    data = Path(folder, "data")
    for name in "sn_data", "bao_data":
        shutil.copytree(Path(PACKAGES, "data", name), data / name, copy_function=shutil.copyfile)
    for path in data.glob("sn_data/*/"):
        path.chmod(0o755)
    files = named_set("desy5", "supernovae").files
    table, target = (data / "sn_data" / files[role].path for role in ("table", "systematics"))
    size = len(Table(table))
    shared = np.random.default_rng(size).normal(0, 0.01, (size, 20))
    np.savetxt(target, shared @ shared.T, "%.8g", delimiter="\n", header=str(size), comments="")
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
        samples = [name for each in shipped_sets(["supernovae"]) for name in each.same_as]
        for theirs in [*samples, "bao.desi_dr2"]:
            probe, name = theirs.replace("sn.", "supernovae.").split(".")
            ours = {"cobaya_djs.LinearResponse": {probe: name, "free_form": False}}
            models = [get_model(info | {"likelihood": block}) for block in (ours, {theirs: None})]
            logs = np.array([[model.logpost(point) for model in models] for point in points])
            yield theirs, 2 * np.ptp(logs, axis=1).max()


def union3():
    """Omega_m from Union3 alone in flat LCDM (published: 0.356 +0.028 -0.026)."""
    fit = reconstruct(supernovae="union3").metadata["lcdm"]
    yield "Omega_m", fit["omegam"]
    yield "sigma", fit["omegam_sigma"]
    yield "shift in sigma (bar 0.2)", (fit["omegam"] - 0.356) / fit["omegam_sigma"]


def sigmas(result):
    return np.append(result.sigma, result.metadata["free"]["omegam_sigma"])


def seeds(count=20):
    """Union3 + DESI DR2, 20 seeds, against a run 20 times as long (bars 5% and 0.1 sigma)."""
    runs = [reconstruct(supernovae="union3", bao="desi_dr2", seed=seed) for seed in range(count)]
    estimator = make_estimator(real_probes())
    long = estimate(estimator, mocks=count * MOCKS, seed=count, samples=count * SAMPLES)
    errors = np.array([sigmas(run) / sigmas(long) - 1 for run in runs])
    tests = stats.norm.isf([run.metadata["p_value"] / 2 for run in (long, *runs)])
    yield "sigma of Omega_m", sigmas(long)[-1]
    yield "its largest relative error", abs(errors[:, -1]).max()
    yield "largest relative error of a sigma of w", abs(errors[:, :-1]).max()
    yield "test of w = -1 in sigma", tests[0]
    yield "its largest error", abs(tests[1:] - tests[0]).max()


def weighted_prior(estimator, smoothing, millions):
    """Draws from the prior and their likelihoods, less those too unlikely to matter.

    BAO go as 1 / r_drag and fix it to 0.2%, so it is integrated out by Laplace's method.
    """
    layout, probes, rng = estimator.layout, estimator.probes, np.random.default_rng(0)
    root = layout.prior_root(penalty(estimator.z, smoothing))
    colour = np.linalg.inv(np.linalg.cholesky(root.T @ root))
    low, high = layout.bounds[layout.index("omegam")]
    kept, chi2 = [], []
    for _ in range(round(1e6 * millions / BATCH)):
        points = rng.standard_normal((BATCH, layout.size)) @ colour
        omegam = points[:, layout.index("omegam")]
        points = points[(low < omegam) & (omegam < high)]
        points[:, layout.index("log_rdrag")], cost = 0, 0
        with np.errstate(all="ignore"):
            model = estimator.predict(points)
            if probes.uses_rdrag:
                bao = model[:, -len(probes.expansion.z) :]
                scale = bao @ probes.data[-bao.shape[1] :] / np.sum(bao**2, axis=1)
                bao *= scale[:, None]
                cost = (np.log(scale) / layout.priors.log_rdrag.sigma) ** 2
                cost += np.log(np.mean(bao**2, axis=1))
            cost += np.sum((probes.data - model) ** 2, axis=1)
        near = cost < np.nanmin(cost) + 30
        kept.append(points[near])
        chi2.append(cost[near])
    chi2 = np.concatenate(chi2)
    return np.vstack(kept), np.exp((chi2.min() - chi2) / 2)


def against_the_prior(estimator, millions):
    """The walkers' means and sigmas of w, Omega_m and a free Omega_k, against the prior's draws."""
    result, layout = estimate(estimator), estimator.layout
    fit, names = result.metadata["free"], [n for n in ("omegam", "omk") if n in layout.names]
    points, likelihoods = weighted_prior(estimator, result.metadata["weights"], millions)
    nuisances = [getattr(layout.values(points), name) for name in names]
    values = np.hstack([points[:, layout.w] - 1, *nuisances])
    shares = likelihoods / likelihoods.sum()
    mean = shares @ values
    sigma = (shares @ (values - mean) ** 2) ** 0.5
    noise = (shares**2 @ ((values - mean) ** 2 / sigma**2 - 1) ** 2) ** 0.5 / 2
    shifts = (np.append(result.w, [fit[name] for name in names]) - mean) / sigma
    ours = np.append(result.sigma, [fit[f"{name}_sigma"] for name in names])
    return "".join(
        f"sigma of {name} {ours[index]:.4f} against {sigma[index]:.4f}; "
        for index, name in enumerate(names, layout.nodes)
    ) + (
        f"all sigmas within {abs(ours / sigma - 1).max():.1%}, "
        f"where the prior's draws scatter by up to {noise.max():.1%}; "
        f"means within {abs(shifts).max():.3f} sigma"
    )


def brute_force(share=1.0):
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
        yield label, against_the_prior(make_estimator(probes), share * millions)


def curved(share=1.0):
    """The same with Omega_k marginalised, under a prior about 0 (bar 5%)."""
    union3 = Probes(load_supernovae("union3", packages=PACKAGES), None)
    simulated = Probes(load_supernovae("simulated"), None)
    hubble = Probes(None, load_expansion(hubble="hubble_38"))
    for label, probes, sigma, millions in [
        ("Union3", union3, 0.1, 1),
        ("Union3", union3, 0.5, 1),
        ("simulated", simulated, 0.5, 6),
        ("H(z)", hubble, 0.2, 4),
        ("H(z)", hubble, 0.5, 4),
        ("DESI DR2", Probes(None, load_expansion("desi_dr2", packages=PACKAGES)), 0.1, 9),
        ("Union3 + DESI DR2", real_probes(), 0.1, 20),
    ]:
        estimator = make_estimator(probes, omk=(0, sigma))
        yield f"{label}, 0 +- {sigma}", against_the_prior(estimator, share * millions)


def coverage(count=DATA_SETS):
    """How often 68% bands hold the true w, on mocks of Union3 + DESI DR2 (bar 0.65 to 0.71).

    w, on 20 nodes, and Omega_m = 0.3 +- 0.02 come from the priors of the fit. Fits that stop
    with an error count as misses.
    """
    estimator = make_estimator(real_probes(), 20, (0.3, 0.02))
    cases = {
        "weights (1, 0.02), known": ([(1, 0.02)], (1, 0.02)),
        "weights from their own prior, chosen by evidence": (evidence.SMOOTHINGS, "evidence"),
    }
    for label, (truths, rule) in cases.items():
        rng, hits = np.random.default_rng(1), np.zeros(count)
        for index in range(count):
            root = penalty(estimator.z, rng.choice(truths))
            truth = np.linalg.lstsq(root, rng.standard_normal(len(root)), rcond=None)[0]
            point = np.append(truth, rng.standard_normal(len(estimator.layout.names)))
            mock = estimator.mock(point, rng)
            try:
                result = estimate(mock, rule, mocks=20, seed=index, samples=150)
            except InputError:
                continue
            hits[index] = np.mean(abs(1 + result.w - truth) < result.sigma)
        yield label, hits.mean()


def false_alarms(count=DATA_SETS):
    """How often the test of w = -1 rejects LCDM mocks at 5% (bar 0.035 to 0.065)."""
    estimators = {
        "Union3 + DESI DR2": make_estimator(real_probes()),
        "SNAP-like": make_estimator(Probes(load_supernovae("simulated"), None)),
        "Union3 + DESI DR2, curved": make_estimator(real_probes(), omk=(0, 0.1)),
    }
    for label, estimator in estimators.items():
        rng, rejected = np.random.default_rng(2), 0
        for _ in range(count):
            mock = estimator.mock(np.zeros(estimator.layout.size), rng)
            rejected += lambda_p_value(mock, mock.fit_constant(free=False), MOCKS, rng) <= 0.05
        yield label, rejected / count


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
    table = {"use_tabulated_w": True, "wde_a_array": TABLE_A.tolist(), "w": -1, "wa": 0}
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
    checks = [kernels, paper, stock, union3, seeds, brute_force, curved, coverage]
    main([*checks, false_alarms, divergence, bands, emulator])
