"""The accuracy figures of the manual, on the real data.

    python benchmarks/validate.py [CHECK ...]

CAMB's answers are kept under results/validation, so that a second run is quick.
"""

import copy
import os
from contextlib import suppress
from functools import partial
from pathlib import Path

import camb
import numpy as np
import yaml
from checks import main

from cobaya_djs import OutsideDomain, PublishedStatistic, coverage, fisher, scan
from cobaya_djs.cli.demo import TAU_PRIOR
from cobaya_djs.cli.sampling import run_chains
from cobaya_djs.components.sky import load_sky
from cobaya_djs.cosmology.boltzmann import camb_parameters
from cobaya_djs.cosmology.parameters import BEST_FIT
from cobaya_djs.cosmology.tables import CambTable
from cobaya_djs.emulator.reference import shipped_surrogate
from cobaya_djs.emulator.surrogate import Surrogate
from cobaya_djs.emulator.training.design import DESIGN, TABLE_A, training_sample
from cobaya_djs.inference.chains import load_chain
from cobaya_djs.inference.fitting import best_fit, refit
from cobaya_djs.inference.runs import EMULATOR, build_model, load_run
from cobaya_djs.inference.surfaces import lowest
from cobaya_djs.jobs.parallel import parallel_map

ROOT = Path(__file__).resolve().parents[1]
WORK, DJS = ROOT / "results/validation", "cobaya_djs.JensenShannon"
PUBLISHED = {67.32: (-1.061, -5.792, -4.750), 74.03: (-1.013, -6.518, -6.467)}


def shipped(name, **options):
    info = load_run(ROOT / f"yamls/{name}.yaml")
    if options:
        info["likelihood"][DJS].update(options)
    return info


def reference(name):
    return load_chain(ROOT / "chains/reference" / name).rows


def largest(ours, exact):
    return np.abs(ours / exact - 1).max()


def _emulator_errors(surrogate, point, plik):
    """The zone of a test point, and the emulator's errors there."""
    inputs = {name: point[name] for name in (*BEST_FIT, "wde_w_array") if name in point}
    background, found, derived = surrogate.emulate(inputs)
    zone, solved = found.zone.bounds.name, np.nan
    if zone != "early":  # elsewhere one H0 alone gives the angle
        angle = {name: value for name, value in inputs.items() if name != "H0"}
        solved = surrogate.emulate(angle | {"thetastar": point["thetastar"] / 100}).derived["H0"]
    if "wde_w_array" in point:  # CAMB's own error with 400 nodes reaches 1.6e-4 in H(z)
        fine = np.geomspace(1e-5, 1, 4000)
        w = CambTable(TABLE_A).basis(fine) @ point["wde_w_array"]
        inputs.update(use_tabulated_w=True, wde_a_array=fine, wde_w_array=w)
    exact = camb.get_background(camb_parameters(DESIGN.settings | inputs))
    z, cmb, spectra = np.geomspace(0.01, 1100, 40), found.cmb(), point["spectra"]
    distances = exact.comoving_radial_distance(z, tol=1e-7)
    return zone, {
        "d'C^-1 d": np.sum(plik.covariance.whiten(plik.bin(cmb - spectra[:3])) ** 2),
        "potential": largest(found.potential()[8:401], spectra[3, 8:401]),
        "low-l EE": largest(cmb[2, 2:30], spectra[2, 2:30]),
        "low-l TT": largest(cmb[0, 2:30], spectra[0, 2:30]),
        "sigma8": largest(found.sigma8, point["sigma8"]),
        "distances": largest(background.comoving_radial_distance(z), distances),
        "H(z)": largest(background.hubble(z), exact.hubble_parameter(z)),
        "rdrag": largest(derived["rdrag"], point["rdrag"]),
        "H0 from theta": largest(solved, point["H0"]),
    }


def emulator(points=240):
    """Median, 95th percentile and largest error, on points that the fit has not seen."""
    plik, errors = load_sky(), {}
    plain, tabulated = Surrogate(), Surrogate(table_a=TABLE_A)
    samples = parallel_map(partial(training_sample, seed=1), points, "CAMB", WORK / "test_set")
    for sample in (sample for sample in samples if "spectra" in sample):
        point = {key: value.item() if value.ndim == 0 else value for key, value in sample.items()}
        with suppress(OutsideDomain):
            zone, row = _emulator_errors(
                tabulated if "wde_w_array" in point else plain, point, plik
            )
            for group in (zone, "all"):
                errors.setdefault(group, []).append(row)
    outside = points - len(errors["all"])
    yield "points outside the domain, or where CAMB fails", outside
    for zone, rows in errors.items():
        yield f"{zone}, points", len(rows)
        for name in rows[0]:
            if values := [row[name] for row in rows if np.isfinite(row[name])]:
                yield (
                    f"{zone}, {name}",
                    " ".join(f"{v:.2g}" for v in np.percentile(values, [50, 95, 100])),
                )


def chains():
    """The reference chains: convergence, `modes` against Planck's, and `fisher` against them."""
    for path in sorted((ROOT / "chains/reference").glob("*.1.txt")):
        chain = load_chain(path)
        shown = [name for name in ("H0", "omegam", "w", "wa") if name in chain.rows]
        means = ", ".join(
            f"{n} {chain.rows[n].mean():.4g} +- {chain.rows[n].std():.2g}" for n in shown
        )
        yield chain.name, f"R-1 {chain.rminus1():.4f}, {means}"
    for name, row in yaml.safe_load((ROOT / "tests/published.yaml").read_text()).items():
        (means, sigmas), ours = np.transpose(list(row.values())), reference(name)[list(row)]
        yield f"{name}, largest shift from the published", (abs(ours.mean() - means) / sigmas).max()
        yield f"{name}, largest change of width", largest(ours.std(), sigmas)
    for model in ("lcdm", "w0wa", "joint"):
        planck = reference(f"{model}_planck").loc[:, "ombh2":"H0"]
        for kind in ("modes", "djs"):
            ours = reference(f"{model}_{kind}")[planck.columns]
            yield (
                f"{model}_{kind}, largest shift",
                ((ours.mean() - planck.mean()) / planck.std()).abs().max(),
            )
            ratios = ours.std() / planck.std()
            yield f"{model}_{kind}, width ratios", f"{ratios.min():.3f} to {ratios.max():.3f}"
    for name in ("lcdm_djs", "lcdm_modes"):
        table = fisher(shipped(name)).table
        yield (
            f"fisher against {name}",
            largest(table["sigma"].to_numpy(), reference(name)[table["parameter"]].std()),
        )


def _mocked(info, noise="gaussian"):
    return coverage(info, 1000, noise, output=WORK / "coverage", force=True).table


def _extremes(table):
    spans = (
        f"{key} {table[key].min():.3f} to {table[key].max():.3f}"
        for key in ("scatter", "cover68", "cover95")
    )
    return f"bias {table['bias'].abs().max():.3f}, {', '.join(spans)}"


def mocks():
    """1,000 mocks of plik_lite each, fitted through the emulator: extremes over the parameters."""
    for weighting in ("power", "modes"):
        for spectra in ("TT", "TTTEEE"):
            yield (
                f"{weighting}, {spectra}",
                _extremes(_mocked(shipped("lcdm_djs", weighting=weighting, spectra=spectra))),
            )
    for name, noise in (
        ("lcdm_djs", "wishart"),
        ("joint_djs", "gaussian"),
        ("joint_djs", "wishart"),
    ):
        yield f"{name}, {noise}", _extremes(_mocked(shipped(name), noise))


def _weighted(name, weighting, **options):
    """A shipped run under a weighting, or for `gaussian` under the Gaussian likelihood."""
    info = shipped(name, weighting=weighting, **options)
    if weighting == "gaussian":
        options = info["likelihood"].pop(DJS)
        del options["weighting"]
        info["likelihood"] = {"cobaya_djs.Gaussian": options, **info["likelihood"]}
    return info


def _robust_mocks(name):
    table = _mocked(_weighted(name, "robust"))
    gaussian, robust = (fisher(_weighted(name, kind)) for kind in ("gaussian", "robust"))
    unit, shift = gaussian.table["sigma"], robust.table["best_fit"] - gaussian.table["best_fit"]
    yield "mocks", _extremes(table)
    yield f"widths ({' '.join(table['parameter'])})", _row(table["sigma"] / unit, 3)
    yield "widths on the real sky", _row(robust.table["sigma"] / unit, 3)
    yield "shifts on the real sky", _row(shift / unit)
    yield "set aside", robust.set_aside[DJS].summary()
    yield "goodness", "\n" + robust.goodness.round(3).to_string(index=False)


def robust_planck():
    """`robust` on 1,000 mocks of plik_lite and on the real bands, in the Gaussian's errors."""
    yield from _robust_mocks("lcdm_djs")


def robust_pact():
    """The same for P-ACT."""
    yield from _robust_mocks("pact_djs")


def _row(values, digits=2):
    return " ".join(f"{value:.{digits}f}" for value in values)


def _camb_djs(points, index):
    sky = load_sky("pla", "TT")
    spectra = shipped_surrogate().exact(points[index]).spectra.cmb()
    return {"djs": PublishedStatistic(sky.values).djs(sky.bin(spectra))}


def valleys():
    """The valleys in wa, against the published quadratics and against CAMB."""
    found = scan(output=WORK / "scan", force=True).valleys
    offsets, places, points = np.array([-0.06, -0.02, 0.02, 0.06]), [], []
    for H0, terms in PUBLISHED.items():
        valley = found[found["surface"] == H0]
        inside = valley[valley["x"].between(-1.3, -0.7)]
        yield (
            f"H0 = {H0}, from the paper",
            np.abs(inside["y"] - np.polyval(terms, inside["x"])).max(),
        )
        for w in (-1.3, -1.0, -0.7):
            places.append(np.interp(w, valley["x"], valley["y"]))
            points += [
                {**BEST_FIT, "H0": H0, "w": w, "wa": round(places[-1], 2) + step}
                for step in offsets
            ]
    djs = np.reshape(
        [r["djs"] for r in parallel_map(partial(_camb_djs, points), 24, "CAMB")], (6, 4)
    )
    exact = [
        round(place, 2) + lowest(offsets, row)[0] for place, row in zip(places, djs, strict=True)
    ]
    yield "from CAMB, at six points", np.abs(np.subtract(exact, places)).max()


def wmap():
    """WMAP9 TT from l = 30 with a prior on tau: `modes` against the Gaussian sibling."""
    path = Path(os.environ["COBAYA_PACKAGES_PATH"]).parent / "samples/wmap_tt_spectrum_9yr_v5.txt"
    info = shipped("lcdm_modes")
    del info["params"]["A_planck"]
    info["params"]["tau"]["prior"] = dict(TAU_PRIOR)
    info["sampler"]["cobaya_djs.FastMCMC"].update(Rminus1_stop=0.002, seed=1)
    likelihoods = {
        "gaussian": {"cobaya_djs.Gaussian": {"data": str(path)}},
        "modes": {DJS: {"data": str(path), "weighting": "modes"}},
    }
    runs = [
        {**info, "likelihood": each, "output": str(WORK / name), "force": True}
        for name, each in likelihoods.items()
    ]
    runs[1] = copy.deepcopy(runs[1])
    runs[1]["sampler"]["cobaya_djs.FastMCMC"]["seed"] = 2
    run_chains(runs)
    first, second = (load_chain(run["output"]).draw(20000).loc[:, "ombh2":"H0"] for run in runs)
    yield "largest shift", ((second.mean() - first.mean()) / first.std()).abs().max()
    yield (
        "Gaussian",
        ", ".join(
            f"{n} {first[n].mean():.4g} +- {first[n].std():.2g}"
            for n in ("ombh2", "omch2", "ns", "H0")
        ),
    )


def robustness():
    """Errors, and shifts under faults in the data, in units of the Gaussian errors."""
    names, rng = ["ombh2", "omch2", "theta_MC_100", "ns", "logA"], np.random.default_rng(0)
    picks, signs = rng.random((60, 613)).argsort(axis=1)[:, :3], rng.choice([-1, 1], (60, 3))
    for spectra in ("TT", "TTTEEE"):
        unit = None
        for kind in ("gaussian", "modes", "power", "robust"):
            model = build_model(_weighted("lcdm_djs", kind, spectra=spectra))
            like, fit = next(iter(model.likelihood.values())), best_fit(model)
            columns = [list(model.parameterization.sampled_params()).index(name) for name in names]
            unit = fit.sigma[columns] if unit is None else unit
            clean, sigma, mock = like.model_bands(), like.bands.covariance.sigma, like.mock(rng)

            def fitted(data, mock=mock, model=model, fit=fit, columns=columns):
                return refit(model, [mock.with_data(data)], fit).point[columns]

            centre = fitted(clean)
            spoilt = np.tile(clean, (len(picks), 1))
            for row, bands, sign in zip(spoilt, picks % len(clean), signs, strict=True):
                row[bands] += np.where(sign > 0, 10, -4) * sigma[bands]
            # Without noise every good band has its full weight, which flatters `robust`.
            white = np.random.default_rng(1).standard_normal((len(clean), len(picks)))
            noisy = zip(spoilt, like.bands.covariance.colour(white).T, strict=True)
            shifts = [fitted(row + noise) - fitted(clean + noise) for row, noise in noisy]
            figures = {
                "errors": fit.sigma[columns],
                "all bands 1% high": fitted(1.01 * clean) - centre,
                "TE 2% and EE 4% high": fitted(clean * (1 + 0.02 * like.bands.spectrum)) - centre,
                "all bands above l = 1500 one sigma high": (
                    fitted(clean + sigma * (like.bands.ell > 1500)) - centre
                ),
                "three bands +10 or -4 sigma off, rms": np.sqrt(
                    np.mean([(fitted(row) - centre) ** 2 for row in spoilt], axis=0)
                ),
                "the same on noisy bands": np.sqrt(np.mean(np.square(shifts), axis=0)),
            }
            for label, values in figures.items():
                yield f"{spectra}, {kind}, {label} ({' '.join(names)})", _row(values / unit, 3)


def draws():
    """100,000 seeded draws over the priors of each kind of run, one value in ten at an edge."""
    for name in ("joint_djs", "joint_modes", "joint_planck", "freeform_djs"):
        model, rng = build_model(shipped(name)), np.random.default_rng(1)
        points = model.prior.sample(100_000, ignore_external=True, random_state=rng)
        low, high = model.prior.bounds(confidence=0.999999).T
        edge = rng.random(points.shape)
        values = np.array(
            [
                model.logpost(p)
                for p in np.where(edge < 0.05, low, np.where(edge > 0.95, high, points))
            ]
        )
        counts = (
            np.isfinite(values).sum(),
            np.isneginf(values).sum(),
            model.theory[EMULATOR].counts["CAMB"],
        )
        yield name, "{} finite, {} -inf, {} CAMB calls".format(*counts)


if __name__ == "__main__":
    main([emulator, chains, mocks, robust_planck, robust_pact, valleys, wmap, robustness, draws])
