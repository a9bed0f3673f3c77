"""w(z) with its band: from distance data alone, or from a finished chain."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from cobaya import mpi
from cobaya.tools import resolve_packages_path

from cobaya_djs.data.cuts import CUT_OPTIONS
from cobaya_djs.data.files import Source, is_given
from cobaya_djs.data.selection import load_distances
from cobaya_djs.errors import InputError
from cobaya_djs.reconstruction import defaults
from cobaya_djs.reconstruction.estimate import estimate
from cobaya_djs.reconstruction.estimator import Estimator, make_estimator
from cobaya_djs.reconstruction.probes import Probes
from cobaya_djs.reconstruction.result import Reconstruction
from cobaya_djs.report import style
from cobaya_djs.report.w_plots import plot_reconstruction
from cobaya_djs.storage import FORMATS, PathLike, atomic, refuse_overwrite, together

_STEM = "w"  # of the names of the files
_ONLY_IN_A_RUN = {
    "use_abs_mag": "It always marginalises Mb, which `pantheonplusshoes` calibrates all the same.",
    "statistic": "Make a chain with it in LinearResponse, and give that.",
}


def reconstruct(
    chain: PathLike | None = None,
    *,
    supernovae: Source = None,
    supernovae_covariance: Source = None,
    supernovae_systematics: Source = None,
    bao: Source = None,
    bao_covariance: Source = None,
    bao_rs_fid: float = 1,
    hubble: Source = None,
    hubble_covariance: Source = None,
    omegam: Sequence[float] | None = None,
    omk: Sequence[float] | None = None,
    weights: str | Sequence[float] = defaults.RULE,
    nodes: int = defaults.NODES,
    mocks: int = defaults.MOCKS,
    seed: int = defaults.SEED,
    burn_in: float | None = None,
    packages_path: PathLike | None = None,
    output: PathLike | None = None,
    force: bool = False,
    **cuts: Any,
) -> Reconstruction:
    """Reconstruct w(z) from data given by name or file, or take its band from a `chain`.

    A table may also be a DataFrame, an Astropy table, an array or a dict of columns.
    `omegam` and `omk` are the (mean, sigma) of Gaussian priors on Omega_m and Omega_k, by default
    (0.3, 0.2) and (0, 0), which is flat. A sigma of 0 fixes the parameter. `weights` is
    "evidence", "chi2", or the weights (slope, curvature) of the penalties. The folder `output`
    gets w.txt, w.npz, w.pdf and w.png. The `cuts` are those of LinearResponse: `bao_zmin`,
    `bao_zmax` and `bao_exclude`, the same for `supernovae` and `hubble`, and
    `supernovae_offset_below`.

    >>> result = reconstruct(supernovae="simulated", omegam=(0.3158, 0.01))
    >>> bool((abs(result.w + 1) < 3 * result.sigma).all())
    True
    """
    for name in sorted(cuts.keys() - CUT_OPTIONS.keys()):
        raise InputError(
            f"`reconstruct` has no option `{name}`. "
            + _ONLY_IN_A_RUN.get(name, f"Its cuts are {', '.join(CUT_OPTIONS)}.")
        )
    if output is not None:
        refuse_overwrite(_files(output), force)
    data = {
        "supernovae": supernovae,
        "supernovae_covariance": supernovae_covariance,
        "supernovae_systematics": supernovae_systematics,
        "bao": bao,
        "bao_covariance": bao_covariance,
        "hubble": hubble,
        "hubble_covariance": hubble_covariance,
        **cuts,
    }
    estimator = None
    if chain is not None:
        given = {name: is_given(source) for name, source in data.items()}
        given |= {
            "bao_rs_fid": bao_rs_fid != 1 or bao_rs_fid is True,
            "omegam": omegam is not None,
            "omk": omk is not None,
            "weights": str(weights) != defaults.RULE,
            "mocks": mocks != defaults.MOCKS,
            "seed": seed != defaults.SEED,
        }
        if unused := [f"`{name}`" for name in given if given[name]]:
            raise InputError(
                f"A chain brings its own data and priors, and would ignore {', '.join(unused)}. "
                "Give a CHAIN or data only."
            )
        from cobaya_djs.inference.w_band import chain_band  # GetDist is slow to import

        result = chain_band(chain, nodes, burn_in, packages_path)
    else:
        if burn_in is not None:
            raise InputError("`burn_in` is for a chain. Give a CHAIN, or remove it.")
        packages = packages_path or resolve_packages_path()
        probes = Probes(*load_distances(data | {"bao_rs_fid": bao_rs_fid}, packages))
        omegam = defaults.WEAK_OMEGAM if omegam is None else omegam
        estimator = make_estimator(probes, nodes, omegam, defaults.FLAT if omk is None else omk)
        result = estimate(estimator, weights, mocks, seed)
    if output is not None and mpi.is_main_process():
        _write(result, estimator, output)
    return result


def _files(output: PathLike) -> list[Path]:
    """The table, the arrays, and then the figure in each of its formats."""
    stem = Path(output) / _STEM
    return [stem.with_suffix(".txt"), stem.with_suffix(".npz"), *style.figure_files(stem)]


def _write(result: Reconstruction, estimator: Estimator | None, output: PathLike) -> None:
    table, arrays, *_ = _files(output)
    title = f"cobaya-djs reconstruction, format {FORMATS['reconstruction']}"
    header = "\n".join([title, result.summary(), "z w sigma"])
    rows = np.column_stack([result.z, result.w, result.sigma])
    with together(), style.styled():
        plot_reconstruction(result, estimator, Path(output) / _STEM)
        with atomic(table) as scratch:
            np.savetxt(scratch, rows, "%.6f", header=header, encoding="utf-8")
        result.save(arrays)
