"""The band of w(z) in a finished run, whether it sampled dw or integrated it out."""

from typing import Any

import numpy as np
import pandas as pd

from cobaya_djs.analysis.chains import NOT_CONVERGED, Chain, load_chain, weighted_covariance
from cobaya_djs.analysis.runs import build_model
from cobaya_djs.components.free_form import CPL_DEFAULTS, mode_names
from cobaya_djs.components.peers import has_cmb
from cobaya_djs.cosmology.dark_energy import CPL
from cobaya_djs.errors import InputError
from cobaya_djs.reconstruction.prior import Modes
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
    if options["keep_last_scattering"] is None:
        options["keep_last_scattering"] = has_cmb(chain.info["likelihood"])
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


def chain_band(
    path: PathLike, nodes: int, burn_in: float | None, packages: PathLike | None
) -> Reconstruction:
    """The mean and covariance of w(z), and those of its w0-wa part alone."""
    chain, z = load_chain(path, burn_in), even_nodes(Z_MAX, nodes)
    if not chain.info.get("theory"):
        raise InputError(f"{chain.root} has no theory, and so no w(z). Give a cosmological run.")
    sampled = _find(chain.info["theory"], "FreeFormW")
    closed = _find(chain.info["likelihood"], "LinearResponse")
    closed = closed if closed and closed["free_form"] else None
    tabulated = any(
        "wde_a_array" in (t.get("extra_args") or {}) for t in chain.info["theory"].values()
    )
    if tabulated and not sampled:
        raise InputError(f"{chain.root} takes w(a) from a table that it does not record.")
    rows = chain.draw(DRAWS) if closed else chain.rows
    w, wa = (_column(chain, rows, *item) for item in CPL_DEFAULTS.items())
    smooth = np.column_stack([1 + w, wa]) @ CPL().basis(1 / (1 + z)).T - 1
    histories, conditional = smooth, np.zeros((len(z), len(z)))
    if closed:
        means, conditional = _conditionals(chain, closed, rows, z, packages)
        histories = smooth + means
    elif sampled:
        modes = Modes(sampled["weights"], sampled["modes"], bool(np.ptp(w)), bool(np.ptp(wa)))
        amplitudes = [_column(chain, rows, name, 0) for name in mode_names(sampled["modes"])]
        histories = smooth + (modes.family.basis(1 / (1 + z)) @ amplitudes).T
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
