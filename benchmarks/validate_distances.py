"""Cuts, SH0ES and the robust statistic on the real supernova samples, and what they cost.

    python benchmarks/validate_distances.py [CHECK ...]

Needs a packages path with the real data.
"""

import logging
import subprocess
import sys
import timeit
from dataclasses import replace
from pathlib import Path
from time import process_time

import numpy as np
from checks import main
from cobaya import run
from cobaya.model import get_model
from cobaya.tools import resolve_packages_path

from cobaya_djs.data.distances import OMEGAM, reference_distances
from cobaya_djs.data.supernovae import load_supernovae
from cobaya_djs.divergence.weightings.robust import EFFICIENCY
from cobaya_djs.inference.runs import load_run
from cobaya_djs.reconstruction.cleaning import clean, cleaned_values

OURS, PACKAGES = "cobaya_djs.LinearResponse", resolve_packages_path()
BOX = {"omch2": [0.08, 0.16], "H0": [55, 85], "w": [-2, -0.4], "wa": [-2, 0.4]}
CAMB = {"camb": {"extra_args": {"dark_energy_model": "ppf"}}}
WIDE = 1e3  # mag^2, the variance that stands for a flat prior on an offset
CUTS = {
    "whole": ({}, lambda z: z > 0),
    "0.023 < z <= 0.8": ({"zmin": 0.023, "zmax": 0.8}, lambda z: (z > 0.023) & (z <= 0.8)),
    "without 0.2 < z <= 0.4": ({"exclude": [0.2, 0.4]}, lambda z: (z <= 0.2) | (z > 0.4)),
    "offset below 0.1": ({"offset_below": 0.1}, lambda z: z > 0),
}


def build(likelihood, box=BOX, theory=CAMB):
    params = {"ombh2": 0.0224} | {name: {"prior": span} for name, span in box.items()}
    info = {"theory": theory, "likelihood": likelihood, "params": params, "debug": logging.ERROR}
    return get_model(info, packages_path=PACKAGES)


def cut_cobayas(likelihood, rule, offset_below, marginalised):
    """Cobaya's likelihoods have no cuts, so rows are taken out of one that has `use_abs_mag`."""
    keep = rule(likelihood.zcmb) | getattr(likelihood, "is_calibrator", False)
    covariance = np.linalg.inv(likelihood.invcov)[np.ix_(keep, keep)]
    for column in likelihood.cols:
        setattr(likelihood, column, getattr(likelihood, column)[keep])
    nearby = likelihood.zcmb <= offset_below
    likelihood.invcov = np.linalg.inv(covariance + WIDE * np.outer(nearby, nearby))
    if marginalised:
        likelihood._marginalize_abs_mag()


def cuts():
    """Largest difference in chi2 from Cobaya's likelihoods over 20 cosmologies (bar 0.01)."""
    for name, use_abs_mag in (
        ("pantheonplus", False),
        ("pantheonplusshoes", False),
        ("pantheonplusshoes", True),
        ("desdovekie", False),
    ):
        middle = 0 if name == "desdovekie" else -19.3  # it has distance moduli
        box = BOX | {"Mb": [middle - 0.2, middle + 0.2]}
        points = np.random.default_rng(0).uniform(*np.transpose([*box.values()]), (20, len(box)))
        for label, (options, rule) in CUTS.items():
            theirs = build({f"sn.{name}": {"use_abs_mag": True}}, box)
            limit = options.get("offset_below", 0)
            cut_cobayas(theirs.likelihood[f"sn.{name}"], rule, limit, not use_abs_mag)
            block = {f"supernovae_{key}": value for key, value in options.items()}
            block |= {"supernovae": name, "use_abs_mag": use_abs_mag, "free_form": False}
            ours = build({OURS: block}, box if use_abs_mag else BOX)
            logs = [
                ours.loglike(point[: ours.prior.d()])[0] - theirs.loglike(point)[0]
                for point in points
            ]
            yield f"{name}{', with Mb' * use_abs_mag}, {label}", 2 * np.abs(logs).max()


def matter_fit(data):
    """A function from columns of magnitudes to the posterior mean and sigma of Omega_m in LCDM."""
    grid = np.linspace(0.15, 0.5, 176)
    models = np.transpose([data.predict(reference_distances(data.z, None, m)[0]) for m in grid])
    ones = np.linalg.qr(data.covariance.whiten(data.offsets()))[0]

    def whiten(columns):
        white = data.covariance.whiten(columns - models[:, [88]])
        return white - ones @ (ones.T @ white)

    white_models = whiten(models)

    def fit(values, efficiency=1.0):
        logs = whiten(values).T @ white_models - np.sum(white_models**2, axis=0) / 2
        posterior = np.exp(efficiency * (logs - logs.max(axis=1, keepdims=True)))
        posterior /= posterior.sum(axis=1, keepdims=True)
        mean = posterior @ grid
        return mean, np.sqrt(posterior @ grid**2 - mean**2)

    return fit


def both_fits(data, fit, mocks):
    cleaned = [cleaned_values(replace(data, values=values))[0] for values in mocks.T]
    return fit(mocks), fit(np.transpose(cleaned), EFFICIENCY)


def impostors():
    """Simulated Omega_m (bars: 3.5 times less bias; clean mocks cover 65 to 71%).

    2% of the supernovae above z = 0.3 are made 1.2 +- 0.4 mag too faint, on the real covariances.
    """
    for name in "pantheonplus", "desdovekie":
        data, rng = load_supernovae(name, packages=PACKAGES), np.random.default_rng(0)
        fit, truth = matter_fit(data), data.predict(reference_distances(data.z)[0])
        mocks = truth[:, None] + data.covariance.colour(rng.standard_normal((len(truth), 2000)))
        plain, robust = both_fits(data, fit, mocks)
        for label, (mean, sigma) in ("chi2", plain), ("robust", robust):
            pulls = (mean - OMEGAM) / sigma
            text = f"{np.mean(abs(pulls) < 1):.1%}, {pulls.std():.3f}, {pulls.mean():+.3f}"
            yield f"{name}, 2,000 clean mocks, {label}: coverage, scatter / error, bias", text
        yield f"{name}, width over chi2's", robust[1].mean() / plain[1].mean()
        mocks, far = mocks[:, :400].copy(), np.flatnonzero(data.z > 0.3)
        for mock in mocks.T:
            chosen = rng.choice(far, round(0.02 * len(far)), replace=False)
            mock[chosen] += rng.normal(1.2, 0.4, len(chosen))
        dragged, held = (
            np.mean(mean - OMEGAM) / plain[1].mean() for mean, _ in both_fits(data, fit, mocks)
        )
        text = f"{dragged:.2f} and {held:.2f} sigma, {abs(dragged / held):.1f} times smaller"
        yield f"{name}, 400 mocks with impostors, bias under chi2 and robust", text
        cleaned, aside = clean(data)
        before, after = fit(data.values[:, None]), fit(cleaned.values[:, None], EFFICIENCY)
        text = " and ".join(f"{mean[0]:.4f} +- {sigma[0]:.4f}" for mean, sigma in (before, after))
        yield f"{name}, real data, Omega_m under chi2 and robust", f"{text}; {aside.summary()}"


LOAD = """
import time
from cobaya.component import get_component_class
cls = get_component_class({name!r}, "likelihood")
begun = time.process_time()
cls({options!r}, packages_path={packages!r})
print(time.process_time() - begun)
"""


def loading():
    """CPU seconds to load Pantheon+ in a new process, the least of five (bar: Cobaya's)."""
    times = {OURS: [], "sn.pantheonplus": []}
    for name in [*times] * 5:
        options = {"supernovae": "pantheonplus"} if name == OURS else {}
        code = LOAD.format(name=name, options=options, packages=PACKAGES)
        times[name].append(float(subprocess.check_output([sys.executable, "-c", code]).split()[-1]))
    yield from ((name, min(seconds)) for name, seconds in times.items())


def columns():
    """Microseconds that the chi2 of each probe adds to the likelihood of Union3 and DESI DR2."""
    for free_form in False, True:
        model = build(
            {OURS: {"supernovae": "union3", "bao": "desi_dr2", "free_form": free_form}},
            theory={"cobaya_djs.Emulator": CAMB["camb"]},
        )
        model.logpost([0.12, 68, -0.9, -0.3])
        logp = model.likelihood[OURS].logp
        timers = [timeit.Timer(call, timer=process_time) for call in (logp, lambda f=logp: f({}))]
        without, within = np.min([[t.timeit(500) for t in timers] for _ in range(15)], axis=0)
        yield f"free_form: {free_form}", 1e6 * (within - without) / 500


def tension_runs():
    """The runs of the manual's page on H0, as changes to the shipped ones."""

    def shipped(name, **options):
        info = load_run(Path(__file__).parents[1] / f"yamls/{name}.yaml")
        if options:
            info["likelihood"][OURS] = {"use_abs_mag": True, "free_form": False, **options}
            info["params"]["Mb"] = {"prior": [-20, -18], "ref": -19.35, "proposal": 0.005}
        return info

    yield "LCDM, ladder alone", shipped("bao_bbn", supernovae="pantheonplusshoes")
    yield "LCDM, CMB", shipped("lcdm_djs")
    yield "w0wa, CMB and a prior on H0", shipped("riess_djs")
    yield "w0wa, CMB and the ladder", shipped("joint_djs", supernovae="pantheonplusshoes")
    for model, free_form in ("w0wa", False), ("free form", True):
        for name in "pantheonplus", "pantheonplusshoes":
            options = {"supernovae": name, "bao": "desi_dr2", "free_form": free_form}
            yield f"{model}, CMB, BAO and {name}", shipped("joint_djs", **options)


def tension():
    """Means and sigmas of chains with and without SH0ES."""
    for label, info in tension_runs():
        info["sampler"]["cobaya_djs.FastMCMC"].update(seed=1, Rminus1_stop=0.01)
        rows = run(info, output=False, debug=logging.ERROR)[1].samples(skip_samples=0.3)
        cells = []
        for name in "H0", "Mb", "omegam", "w", "wa", "chi2__CMB", "chi2__BAO", "chi2__SN":
            if name in rows.columns:
                variance = np.cov(rows[name], aweights=rows["weight"])
                mean = np.average(rows[name], weights=rows["weight"])
                cells.append(f"{name} {mean:.3f} +- {variance**0.5:.3f}")
        yield label, ", ".join(cells)


if __name__ == "__main__":
    main([cuts, impostors, loading, columns, tension])
