"""Regenerate chains/reference and the proposal covariances, from the root of a checkout.

    python chains/regenerate.py [RUN_NAME ...]

Each run is sampled under results/reference, where it resumes if stopped, and then thinned.
"""

import sys
from pathlib import Path

import numpy as np
import yaml
from cobaya.input import update_info

from cobaya_djs.cli.sampling import run_chains
from cobaya_djs.inference.chain_records import TRIMMED_MARK
from cobaya_djs.inference.chains import load_chain, weighted_covariance
from cobaya_djs.inference.runs import build_model, load_run, sampled_parameters
from cobaya_djs.storage import write_text

ROOT = Path(__file__).parents[1]
WIDTH_TOLERANCE = 0.025
BUDGET = 13.8e6  # bytes, which the runs share in proportion to their sampled parameters


def allowances():
    """The bytes that each run's reference chain may take, with its record."""
    counts = {
        path.stem: len(sampled_parameters(update_info(load_run(path))))
        for path in ROOT.glob("yamls/*.yaml")
    }
    return {name: BUDGET * count / sum(counts.values()) for name, count in counts.items()}


def chain_text(chain, model, covariance, count):
    """Equally weighted rows, rounded to save space and recomputed at the rounded points."""
    digits = 3 - np.floor(np.log10(np.diag(np.linalg.inv(covariance)) ** -0.5)).astype(int)
    rows = chain.draw(count)
    lines = ["# " + " ".join(rows.columns)]
    for exact in rows[chain.sampled].to_numpy():
        point = [round(value, places - 1) for value, places in zip(exact, digits, strict=True)]
        if not np.isfinite((found := model.logposterior(point)).logpost):
            point, found = exact, model.logposterior(exact)  # rounded across an edge of the prior
        logs = [
            -found.logprior,
            *np.negative(found.logpriors),
            -2 * found.loglike,
            *-2 * found.loglikes,
        ]
        cells = ["1", f"{-found.logpost:.3f}", *(f"{value:.8g}" for value in point)]
        cells += [f"{value:.6g}" for value in found.derived]
        lines.append(" ".join(cells + [f"{round(value, 2) + 0:.8g}" for value in logs]))
    return "\n".join(lines) + "\n"


def change_of_width(chain, thinned):
    names = [name for name in (*chain.sampled, "H0", "omegam") if name in chain.varying]
    whole = weighted_covariance(chain.rows[names].to_numpy(), chain.rows["weight"]).diagonal()
    return abs(thinned.rows[names].std() / np.sqrt(whole) - 1).max()


def thin(name, allowance):
    """Write the run's record and covariance, and as many rows as its allowance then holds."""
    chain = load_chain(ROOT / "results/reference" / name, burn_in=0.2)
    sampled, model = chain.sampled, build_model(chain.info)
    covariance = weighted_covariance(chain.rows[sampled].to_numpy(), chain.rows["weight"])

    proposal = {
        "covmat_params": sampled,
        "covmat": [[float(f"{v:.5e}") for v in row] for row in (covariance + covariance.T) / 2],
    }
    text = yaml.safe_dump(proposal, default_flow_style=None, sort_keys=False, width=400)
    write_text(
        ROOT / f"yamls/covmats/{name}.yaml", f"# The posterior covariance of {name}.\n{text}"
    )

    info = {key: block for key, block in chain.info.items() if key != "packages_path"}
    next(iter(info["sampler"].values())).update(covmat=None, covmat_params=None)
    text = yaml.safe_dump(info, default_flow_style=None, sort_keys=False, width=100)
    write_text(ROOT / f"chains/reference/{name}.updated.yaml", f"{TRIMMED_MARK}\n{text}")

    room, trial = allowance - len(text), 500
    row_bytes = len(chain_text(chain, model, covariance, trial)) / trial
    # So few rows are noisy, so a draw that misrepresents the whole chain gets another.
    for count in range(int(room / row_bytes), 0, -7):
        rows = chain_text(chain, model, covariance, count)
        write_text(ROOT / f"chains/reference/{name}.1.txt", rows)
        thinned = load_chain(ROOT / "chains/reference" / name)
        if thinned.converged and change_of_width(chain, thinned) < WIDTH_TOLERANCE:
            break
    print(f"{name}: R-1 = {chain.rminus1():.4f} in full, {thinned.rminus1():.4f} thinned")


def main(names):
    names = names or sorted(
        (path.stem for path in ROOT.glob("yamls/*.yaml")), key=lambda n: "planck" not in n
    )
    runs = [load_run(ROOT / f"yamls/{name}.yaml") for name in names]
    for name, run in zip(names, runs, strict=True):
        run.update(output=str(ROOT / "results/reference" / name), resume=True)
        next(iter(run["sampler"].values())).update(
            Rminus1_stop=0.001, learn_every="400d", seed=2018
        )
    run_chains(runs)
    shares = allowances()
    for name in names:
        thin(name, shares[name])


if __name__ == "__main__":
    main(sys.argv[1:])
