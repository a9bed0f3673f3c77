"""The band of w(z) in a finished run, whether it sampled dw or integrated it out."""

from typing import Any

import numpy as np
import pandas as pd
from cobaya.tools import str_to_list

from cobaya_djs.components.dark_energy import DarkEnergy, FreeFormW
from cobaya_djs.cosmology.dark_energy import Family
from cobaya_djs.cosmology.families.cpl import FAMILY as CPL
from cobaya_djs.errors import Excluded, InputError
from cobaya_djs.inference.chains import NOT_CONVERGED, Chain, load_chain, weighted_covariance
from cobaya_djs.inference.runs import build_model
from cobaya_djs.reconstruction.result import Reconstruction, even_nodes
from cobaya_djs.storage import Array, PathLike

Z_MAX = 2.5
DRAWS = 1000  # points at which the run's theory is called again, for its background only


def _find(blocks: dict[str, Any] | None, class_name: str) -> dict[str, Any] | None:
    for name, block in (blocks or {}).items():
        if str((block or {}).get("class", name)).rpartition(".")[2] == class_name:
            return {**block, "class": f"cobaya_djs.{class_name}"}
    return None


def _column(chain: Chain, rows: pd.DataFrame, name: str, default: float) -> Array:
    if name in rows:
        if not np.isfinite(rows[name]).all():
            raise InputError(f"`{name}` is not finite in some rows of {chain.root}. Redo the run.")
        return np.asarray(rows[name])
    theories = [block.get("extra_args") or {} for block in chain.info["theory"].values()]
    value = next((options[name] for options in theories if name in options), default)
    value = chain.info["params"].get(name, value)
    value = value.get("value") if isinstance(value, dict) else value
    if not isinstance(value, int | float):
        raise InputError(f"{chain.root} has no column `{name}`. Add it with Cobaya's `post`.")
    return np.full(len(rows), value)


def _conditionals(
    chain: Chain, options: dict[str, Any], rows: pd.DataFrame, z: Array, packages: PathLike | None
) -> tuple[Array, Array]:
    """The mean of dw(z) at each row, and its average covariance."""
    if options["keep_last_scattering"] is None:  # a chain of 0.1.0 does not record it
        options["keep_last_scattering"] = any(
            "CMB" in str_to_list(b.get("type") or []) for b in chain.info["likelihood"].values()
        )
    info = {
        # The background is the same under any weights, so an older emulator's chain still reads.
        "theory": {
            name: _unassigned(block) | {"version": None}
            for name, block in chain.info["theory"].items()
        },
        "likelihood": {"distances": _unassigned(options), "one": None},
        "params": {
            name: block
            for name, block in chain.info["params"].items()
            if not isinstance(block, dict) or {"prior", "value"} & set(block)
        },
        "packages_path": chain.info.get("packages_path"),
    }
    try:
        model = build_model(info, str(packages) if packages else None)
    except InputError as error:
        raise InputError(f"Cannot set up the run of {chain.root} again. {error}") from None
    means, covariance = [], np.zeros((len(z), len(z)))
    for point in rows[chain.sampled].to_dict("records"):
        if np.isfinite(model.loglike(point, return_derived=False, cached=False)):
            mean, spread = model.likelihood["distances"].departure(z)
            means.append(mean)
            covariance += spread / len(rows)
    if len(means) < len(rows):
        raise InputError(f"The theory now rejects points of {chain.root}. Redo the run.")
    return np.array(means), covariance


def _unassigned(block: dict[str, Any]) -> dict[str, Any]:
    return {key: block[key] for key in block if key not in ("input_params", "output_params")}


def _smooth_family(chain: Chain, free_form: bool) -> Family:
    """The family of the run's w(a), less any free-form departure."""
    if named := _find(chain.info["theory"], "DarkEnergy"):
        return DarkEnergy.family_of(named)
    options = (block.get("extra_args") or {} for block in chain.info["theory"].values())
    if not free_form and any("wde_a_array" in each for each in options):
        raise InputError(f"{chain.root} takes w(a) from a table that it does not record.")
    return CPL


def _histories(chain: Chain, rows: pd.DataFrame, family: Family, z: Array) -> Array:
    """w(z) at each row."""
    columns = {name: _column(chain, rows, name, value) for name, value in family.defaults.items()}
    one_plus_w = family.at(1 / (1 + z)).one_plus_w
    points = pd.DataFrame(columns).to_dict("records")
    try:
        return np.array([one_plus_w(family.coefficients(point)) - 1 for point in points])
    except Excluded as reason:
        raise InputError(
            f"{chain.root} has rows that its family of w(a) excludes: {reason}."
        ) from None


def chain_band(
    path: PathLike, nodes: int, burn_in: float | None, packages: PathLike | None
) -> Reconstruction:
    """The mean and covariance of w(z), and those of its w0-wa part alone."""
    chain, z = load_chain(path, burn_in), even_nodes(Z_MAX, nodes)
    if not chain.info.get("theory"):
        raise InputError(f"{chain.root} has no theory, and so no w(z). Give a cosmological run.")
    closed = _find(chain.info["likelihood"], "LinearResponse")
    closed = closed if closed and closed["free_form"] else None
    sampled = _find(chain.info["theory"], "FreeFormW")
    rows = chain.draw(DRAWS) if closed else chain.rows
    smooth = histories = _histories(chain, rows, _smooth_family(chain, bool(sampled)), z)
    conditional = np.zeros((len(z), len(z)))
    if closed:
        means, conditional = _conditionals(chain, closed, rows, z, packages)
        histories = smooth + means
    elif sampled:
        # A chain of 0.1.0 does not record the conditions, which were those of its columns.
        varied = [name for name, w in CPL.defaults.items() if np.ptp(_column(chain, rows, name, w))]
        histories = _histories(
            chain, rows, FreeFormW.family_of({"orthogonal_to": varied} | sampled), z
        )
    elif not np.ptp(smooth, axis=0).any():
        raise InputError(f"{chain.root} keeps w(z) fixed. Give a run that varies it.")
    weights = rows["weight"].to_numpy()
    arrays = {
        "w0wa": np.average(smooth, axis=0, weights=weights),
        "w0wa_covariance": weighted_covariance(smooth, weights),
    }
    facts = {
        # The mark comes first, where a plot's title cannot cut it off.
        "source": chain.name if chain.converged else f"{NOT_CONVERGED} chain {chain.name}",
        "converged": chain.converged,
        "simulated": chain.simulated,
        "free_form": bool(closed or sampled),
    }
    mean = np.average(histories, axis=0, weights=weights)
    return Reconstruction(
        z, mean, weighted_covariance(histories, weights) + conditional, arrays, facts
    )
