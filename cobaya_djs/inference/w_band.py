"""The band of w(z) in a finished run: of its family of w(a), and of any free-form departure."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from cobaya.tools import str_to_list

from cobaya_djs.components.dark_energy import DarkEnergy, FreeFormW
from cobaya_djs.cosmology.dark_energy import Family, LinearFamily
from cobaya_djs.cosmology.families.cpl import FAMILY as CPL
from cobaya_djs.errors import Excluded, InputError
from cobaya_djs.inference.chains import NOT_CONVERGED, Chain, load_chain, weighted_covariance
from cobaya_djs.inference.runs import build_model
from cobaya_djs.inference.w_inputs import family_inputs
from cobaya_djs.reconstruction.estimator import even_nodes
from cobaya_djs.reconstruction.result import Reconstruction
from cobaya_djs.storage import Array, PathLike

Z_MAX = 2.5  # just beyond the farthest BAO, DESI's Lyman-alpha at z = 2.33
DRAWS = 1000  # points at which the run's theory is called again; they fix a sigma to 2%

Block = dict[str, Any]  # a component's options, as the chain records them


def chain_band(
    path: PathLike, nodes: int, burn_in: float | None, packages: PathLike | None
) -> Reconstruction:
    """The mean and covariance of w(z), and those of its family's part alone, without dw."""
    chain, z = load_chain(path, burn_in, packages), even_nodes(Z_MAX, nodes)
    dark_energy = _find(chain.info.get("theory"), "DarkEnergy")
    sampled_dw = _find(chain.info.get("theory"), "FreeFormW")
    marginal_dw = _find(chain.info["likelihood"], "LinearResponse")
    if not marginal_dw.get("free_form"):
        marginal_dw = {}
    rows = chain.draw(DRAWS) if marginal_dw else chain.rows

    family = DarkEnergy.family_of(dark_energy) if dark_energy else CPL
    columns = family_inputs(chain, rows, family, dark_energy or sampled_dw)
    smooth = histories = _histories(chain, family, columns, z)
    conditional = np.zeros((len(z), len(z)))
    if marginal_dw:
        means, conditional = _conditionals(chain, marginal_dw, rows, z, packages)
        histories = smooth + means
    elif sampled_dw:
        whole = _free_form_family(sampled_dw, columns)
        histories = _histories(chain, whole, family_inputs(chain, rows, whole, sampled_dw), z)
    elif not np.ptp(smooth, axis=0).any():
        raise InputError(
            f"{chain.root} keeps w(z) fixed, or varies it under unknown names. Give a run that "
            "varies it, with w0 called `w` and wa `wa`."
        )

    multiplicities = rows["weight"].to_numpy()
    arrays = {
        "w0wa": np.average(smooth, axis=0, weights=multiplicities),
        "w0wa_covariance": weighted_covariance(smooth, multiplicities),
    }
    metadata = {
        # The mark comes first, where a plot's title cannot cut it off.
        "source": chain.name if chain.converged else f"{NOT_CONVERGED} chain {chain.name}",
        "converged": chain.converged,
        "simulated": chain.simulated,
        "free_form": bool(marginal_dw or sampled_dw),
        "family": str(dark_energy.get("model", "cpl")),
    }
    mean = np.average(histories, axis=0, weights=multiplicities)
    covariance = weighted_covariance(histories, multiplicities) + conditional
    return Reconstruction(z, mean, covariance, arrays, metadata)


def _find(blocks: Mapping[str, Any] | None, class_name: str) -> Block:
    """The block of one of our components, under whatever name. It is empty if there is none."""
    for name, block in (blocks or {}).items():
        if str((block or {}).get("class", name)).rpartition(".")[2] == class_name:
            return {**block, "class": f"cobaya_djs.{class_name}"}
    return {}


def _histories(chain: Chain, family: Family, columns: pd.DataFrame, z: Array) -> Array:
    """w(z) for each row of the family's parameters."""
    names = list(columns)
    points = (dict(zip(names, row, strict=True)) for row in columns.to_numpy().tolist())
    try:
        coefficients = np.array([family.coefficients(point) for point in points])
    except Excluded as reason:
        raise InputError(
            f"{chain.root} has rows that its family of w(a) excludes: {reason}. Redo the run."
        ) from None
    one_plus_w = family.at(1 / (1 + z)).one_plus_w
    if isinstance(family, LinearFamily):
        return np.asarray(one_plus_w(coefficients) - 1)
    return np.array([one_plus_w(row) - 1 for row in coefficients])


def _free_form_family(options: Block, w0wa: pd.DataFrame) -> Family:
    """FreeFormW's family. A chain that does not record `orthogonal_to` had its default."""
    if options.get("orthogonal_to") is None:
        options = options | {"orthogonal_to": [name for name in w0wa if w0wa[name].nunique() > 1]}
    return FreeFormW.family_of(options)


def _conditionals(
    chain: Chain, options: Block, rows: pd.DataFrame, z: Array, packages: PathLike | None
) -> tuple[Array, Array]:
    """The mean of LinearResponse's dw(z) at each row, and its average covariance."""
    model = _distances_model(chain, options, packages)
    means, covariance = [], np.zeros((len(z), len(z)))
    for point in rows[chain.sampled].to_dict("records"):
        if not np.isfinite(model.loglike(point, return_derived=False, cached=False)):
            raise InputError(f"The theory now rejects points of {chain.root}. Redo the run.")
        mean, spread = model.likelihood["distances"].departure(z)
        means.append(mean)
        covariance += spread / len(rows)
    return np.array(means), covariance


def _distances_model(chain: Chain, options: Block, packages: PathLike | None) -> Any:
    """The run with LinearResponse as its only likelihood, so that only backgrounds are computed."""
    if options.get("keep_last_scattering") is None:  # its default needs the other likelihoods
        types = (str_to_list(each.get("type") or []) for each in chain.info["likelihood"].values())
        options = options | {"keep_last_scattering": any("CMB" in each for each in types)}
    info = {
        # The background is the same in any emulator, so an older one's chain still reads.
        "theory": {
            name: _unassigned(block) | {"version": None}
            for name, block in chain.info["theory"].items()
        },
        # `one` takes the parameters of the likelihoods that are left out.
        "likelihood": {"distances": _unassigned(options), "one": None},
        "params": {
            name: block
            for name, block in chain.info["params"].items()
            if not isinstance(block, dict) or {"prior", "value"} & set(block)
        },
        "packages_path": chain.info.get("packages_path"),
    }
    try:
        return build_model(info, str(packages) if packages else None)
    except InputError as error:
        raise InputError(f"Cannot set up the run of {chain.root} again. {error}") from None


def _unassigned(block: Block) -> Block:
    return {key: block[key] for key in block if key not in ("input_params", "output_params")}
