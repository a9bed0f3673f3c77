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
    chain, z = load_chain(path, burn_in), even_nodes(Z_MAX, nodes)
    if not chain.info.get("theory"):
        raise InputError(f"{chain.root} has no theory, and so no w(z). Give a cosmological run.")
    dark_energy = _find(chain.info["theory"], "DarkEnergy")
    sampled_dw = _find(chain.info["theory"], "FreeFormW")
    marginal_dw = _find(chain.info["likelihood"], "LinearResponse")
    if not marginal_dw.get("free_form"):
        marginal_dw = {}
    rows = chain.draw(DRAWS) if marginal_dw else chain.rows

    family = DarkEnergy.family_of(dark_energy) if dark_energy else CPL
    columns = _inputs(chain, rows, family, dark_energy or sampled_dw)
    smooth = histories = _histories(chain, family, columns, z)
    conditional = np.zeros((len(z), len(z)))
    if marginal_dw:
        means, conditional = _conditionals(chain, marginal_dw, rows, z, packages)
        histories = smooth + means
    elif sampled_dw:
        whole = _free_form_family(sampled_dw, columns)
        histories = _histories(chain, whole, _inputs(chain, rows, whole, sampled_dw), z)
    elif not np.ptp(smooth, axis=0).any():
        raise InputError(f"{chain.root} keeps w(z) fixed. Give a run that varies it.")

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


def _inputs(chain: Chain, rows: pd.DataFrame, family: Family, table: Block) -> pd.DataFrame:
    """A column for each parameter of a family, as the theory that made w(a) saw it.

    That is the theory `table`, if there is one. The `extra_args` of the others are then
    placeholders, as is anything that they derive from those.
    """
    defaults, taken = dict(family.defaults), table.get("input_params", family.defaults)
    for block in () if table else chain.info["theory"].values():
        extra_args = block.get("extra_args") or {}
        if "wde_a_array" in extra_args:
            raise InputError(
                f"{chain.root} takes w(a) from a table that it does not record. Make the table "
                "with `cobaya_djs.DarkEnergy` or `cobaya_djs.FreeFormW`."
            )
        defaults |= {name: extra_args[name] for name in defaults if name in extra_args}
    columns = {
        name: _column(chain, rows, name, default) if name in taken else default
        for name, default in defaults.items()
    }
    return pd.DataFrame(columns, index=rows.index)


def _column(chain: Chain, rows: pd.DataFrame, name: str, default: Any) -> Array:
    if name in rows:
        if not np.isfinite(rows[name]).all():
            raise InputError(f"`{name}` is not finite in some rows of {chain.root}. Redo the run.")
        return np.asarray(rows[name])
    value = chain.info["params"].get(name, default)
    value = value.get("value") if isinstance(value, dict) else value
    if not isinstance(value, int | float):
        raise InputError(f"{chain.root} has no column `{name}`. Add it with Cobaya's `post`.")
    return np.full(len(rows), value)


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
