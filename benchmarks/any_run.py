"""Other people's run files under the emulator: python benchmarks/any_run.py [CHECK ...]

Each run starts from an empty cache. `RUNS=name+name` picks some runs of a check.
"""

import logging
import os
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import cobaya
import numpy as np
from checks import main
from cobaya.cosmo_input import create_input, input_database

from cobaya_djs import verify
from cobaya_djs.components.surveyor import Surveyor
from cobaya_djs.inference.chains import load_chain
from cobaya_djs.inference.runs import EMULATOR, SharedModel, build_model, load_run, with_camb
from cobaya_djs.jobs.parallel import parallel_map

YAMLS = Path(__file__).parents[1] / "yamls"
# The likelihoods that install without Planck's own code.
STAND_INS = {
    "planck_2018_highl_plik.TTTEEE": "planck_2018_highl_plik.TTTEEE_lite_native",
    "planck_2018_lensing.clik": "planck_2018_lensing.native",
}
MODELS = [
    "primordial",
    "geometry",
    "hubble",
    "matter",
    "neutrinos",
    "dark_energy",
    "bbn",
    "reionization",
]
DATA = {
    "like_bao": ["BAO_desi_dr2", "BAO_desi_2024"],
    "like_sn": ["PantheonPlus", "Union3", "DESDovekie"],
    "like_H0": ["Riess2018a", "Riess201903", "Riess2020", "Freedman2020"],
    "sampler": ["MCMC"],
}


def generated(lensing=True, **choices):
    """The generator's Planck preset, with `camb:` replaced and nothing else."""
    info = create_input(preset="planck_2018_camb", **choices)
    info["theory"] = {EMULATOR: info["theory"]["camb"]}
    likelihoods = {STAND_INS.get(name, name): block for name, block in info["likelihood"].items()}
    info["likelihood"] = {k: v for k, v in likelihoods.items() if lensing or "lensing" not in k}
    return info


def picked(runs):
    names = os.environ.get("RUNS")
    return {
        name: run for name, run in runs.items() if not names or name in names.split("+")
    }.items()


@contextmanager
def empty_cache():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = os.environ.get("KEEP_CACHE", folder)
        yield Path(folder)


def calls(model):
    theory = model.theory[EMULATOR]
    return theory.counts["CAMB"] + (theory.fitted.about.get("calls", 0) if theory.fitted else 0)


def differences(info, model, count):
    """chi2 of the emulator less CAMB's, at draws from the posterior."""
    surveyor = Surveyor(model, theory := model.theory[EMULATOR], heat=1)
    emulation = theory.emulating(theory.fitted.stack() if theory.fitted else [])
    points = surveyor.locate(emulation, surveyor.start()).draw(surveyor.rng, count)
    shared = SharedModel(with_camb(info), None)
    exact = parallel_map(lambda n: {"logp": shared.get().loglikes(points[n])[0]}, count, "CAMB")
    ours = [model.loglikes(point)[0] for point in points]
    return -2 * (np.array(ours) - [each["logp"] for each in exact])


def generator():
    """Each single choice of Cobaya's generator: calls, and chi2 less CAMB's at five points."""
    preset = input_database.preset["planck_2018_camb"]
    choices = {kind: list(getattr(input_database, kind)) for kind in MODELS} | DATA
    runs = {"preset": {}} | {
        choice: {kind: choice}
        for kind, options in choices.items()
        for choice in options
        if choice != preset.get(kind)
    }
    # These two need a second choice, with camb too.
    runs["Omegab, Omegam"]["hubble"] = "H"
    runs["irrelevant"] |= {"like_cmb": input_database.none, "like_bao": "BAO_desi_dr2"}
    for name, choice in picked(runs):
        info = generated(**choice)
        next(iter(info["sampler"].values()))["max_samples"] = 50
        with empty_cache():
            start = time.perf_counter()
            model = cobaya.run(info, debug=logging.ERROR)[1].model
            seconds, made = time.perf_counter() - start, calls(model)
            misses = differences(info, model, 5).sum(axis=1)
        yield name, f"{made} calls, {seconds:.0f} s, within {abs(misses - misses.mean()).max():.2f}"


def sampled_and_verified(info, points=40):
    with empty_cache() as folder:
        start, root = time.perf_counter(), str(folder / "run")
        model = cobaya.run(info, output=root, debug=logging.ERROR)[1].model
        seconds = time.perf_counter() - start
        shifts = verify(root, points, output=folder / "verify").shifts
        rows = load_chain(root).rows
    worst = (
        f"means {shifts['shift'].abs().max():.3f} sigma, widths {shifts['width'].abs().max():.1%}"
    )
    return f"{calls(model)} calls, {seconds:.0f} s; CAMB moves {worst}", rows


def fast(info):
    return {**info, "sampler": {"cobaya_djs.FastMCMC": {"learn_every": "100d"}}}


def four_more():
    info = load_run(YAMLS / "joint_modes.yaml")
    added = generated(primordial="SFSR_t_nrun", geometry="omegak", bbn="YHe")
    info["params"] |= {name: added["params"][name] for name in ("nrun", "r", "omk", "YHe")}
    return info


def chains():
    """Calls from an empty cache to a converged chain, and `verify` at 40 points."""
    other = generated(dark_energy="de_w_wa")
    other["theory"][EMULATOR]["extra_args"] |= {
        "bbn_predictor": "PArthENoPE_880.2_standard.dat",
        "halofit_version": "takahashi",
        "lens_potential_accuracy": 2,
        "lmax": 4000,
    }
    with_act = generated(dark_energy="de_w_wa", lensing=False)
    with_act["theory"] = other["theory"]
    act = {"lens_only": True, "variant": "act_baseline"}
    with_act["likelihood"]["act_dr6_lenslike.ACTDR6LensLike"] = act
    runs = {"w0wa": generated(dark_energy="de_w_wa"), "other_settings": other, "act": with_act}
    for name, info in picked({k: fast(v) for k, v in runs.items()} | {"four_more": four_more()}):
        yield name, sampled_and_verified(info)[0]


def extensions():
    """Planck without lensing, with one more parameter."""
    runs = {
        "omk": generated(False, geometry="omegak"),
        "Alens": generated(False),
        "nnu": generated(False, neutrinos="varying_Neff"),
        "mnu": generated(False, neutrinos="varying_mnu"),
    }
    runs["Alens"]["params"]["Alens"] = {"prior": [0, 10], "ref": 1, "proposal": 0.05}
    for name, info in picked(runs):
        text, rows = sampled_and_verified(fast(info))
        weights = {"weights": rows["weight"], "method": "inverted_cdf"}
        mean = np.average(rows[name], weights=rows["weight"])
        low, high, limit = np.quantile(rows[name], [0.16, 0.84, 0.95], **weights)
        yield name, f"{text}; {mean:.4f} +{high - mean:.4f} -{mean - low:.4f}, under {limit:.3f}"


def growth():
    """The largest error of chi2 in two BAO likelihoods with growth rates, at 20 points."""
    info = generated(dark_energy="de_w_wa")
    names = ["bao.sdss_dr16_baoplus_lrg", "bao.sdss_dr16_baoplus_qso"]
    info["likelihood"] |= dict.fromkeys(names)
    with empty_cache():
        model = build_model(info)
        worst = dict(
            zip(model.likelihood, abs(differences(info, model, 20)).max(axis=0), strict=True)
        )
    yield "calls", calls(model)
    yield from ((name, worst[name]) for name in names)


def no_cmb():
    """Calls to a converged chain, and the largest error of rdrag at 200 draws from the prior."""
    common = {"like_cmb": input_database.none, "like_bao": "BAO_desi_dr2", "hubble": "H"}
    bbn = generated(**common, geometry="omegak")
    bbn["prior"] = {"bbn": "lambda ombh2: -(((ombh2 - 0.02218) / 0.00055) ** 2) / 2"}
    des = generated(**common, matter="Omegab, Omegam", like_sn="DESDovekie")
    for name, info in picked({"desi_bbn": bbn, "dovekie_desi": des}):
        unused = ("logA", "As", "ns", "tau", "zrei")
        info["params"] = {k: v for k, v in info["params"].items() if k not in unused}
        info["params"]["rdrag"] = None
        with empty_cache():
            model = cobaya.run(fast(info), debug=logging.ERROR)[1].model
        exact, errors = build_model(with_camb(info)), []
        for point in model.prior.sample(
            200, ignore_external=True, random_state=np.random.default_rng(0)
        ):
            ours, theirs = (m.logposterior(point, as_dict=True)["derived"] for m in (model, exact))
            errors += [ours["rdrag"] / theirs["rdrag"] - 1] if theirs.get("rdrag") else []
        yield name, f"{calls(model)} calls; rdrag within {np.nanmax(np.abs(errors)):.1e}"


def step():
    """Times faster than the same file with CAMB, for a step with corrections."""

    def seconds(model, points):
        model.logposterior(points[0])
        times = []
        for point in points[1:]:
            start = time.perf_counter()
            model.logposterior(point)
            times.append(time.perf_counter() - start)
        return np.median(times)

    runs = {name: load_run(YAMLS / "joint_modes.yaml") for name in ("omk", "nrun", "Alens")}
    for name, info in runs.items():
        info["params"][name] = four_more()["params"].get(
            name, {"prior": [0, 3], "ref": 1, "proposal": 0.05}
        )
    for name, info in picked(runs | {"four_more": four_more()}):
        with empty_cache():
            model = build_model(info)
        points = np.array(model.theory[EMULATOR].fitted.about["witness"]["points"])
        mixed = np.random.default_rng(0).dirichlet(np.ones(len(points)), 3000) @ points
        ours, theirs = seconds(model, mixed), seconds(build_model(with_camb(info)), mixed[:4])
        yield name, f"{1e6 * ours:.0f} us against {theirs:.2f} s: {theirs / ours:,.0f}"


if __name__ == "__main__":
    main([generator, chains, extensions, growth, no_cmb, step])
