"""The D_JS surfaces of Stephens, Vannah & Gleiser 2020, in any two parameters."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from cobaya import mpi
from cobaya.tools import resolve_packages_path

from cobaya_djs import __version__
from cobaya_djs.components.sky import load_sky
from cobaya_djs.cosmology.background import C_KM_S
from cobaya_djs.cosmology.parameters import BEST_FIT
from cobaya_djs.data.expansion import load_expansion
from cobaya_djs.emulator.reference import shipped_surrogate
from cobaya_djs.emulator.surrogate import Need
from cobaya_djs.errors import Excluded, InputError
from cobaya_djs.inference.parallel import parallel_map
from cobaya_djs.inference.stores import job_key, resumable
from cobaya_djs.papers import scan_plots
from cobaya_djs.papers.valley import Surfaces, camb_point, lowest
from cobaya_djs.report.report import as_text, write_csv
from cobaya_djs.report.style import figure_files, save_figure, styled
from cobaya_djs.storage import Array, PathLike, refuse_overwrite, together

MAX_POINTS = 2000
_PROBES = {"bao_9": "bao", "hubble_38": "hubble", "desi_dr2": "bao"}
_TABLES = ("surfaces", "valleys", "quadratics", "expansion")
_FIGURES = ("surfaces", "valleys", "expansion")
Axis = tuple[str, float, float]


@dataclass(frozen=True)
class Scan:
    """`djs` has shape (surfaces, x, y). The tables name a surface by its H0."""

    x: Array
    y: Array
    djs: Array
    valleys: pd.DataFrame
    quadratics: pd.DataFrame
    expansion: pd.DataFrame  # the least chi2 of each data set along each valley
    notes: list[str]

    def summary(self) -> str:
        parts = ["Valleys y = c0 x^2 + c1 x + c2:\n" + as_text(self.quadratics)]
        if len(self.expansion):
            parts.append("Least chi2 along the valleys:\n" + as_text(self.expansion))
        return "\n\n".join(parts + self.notes)


def _valley(surfaces: Surfaces, H0: float, columns: list[dict[str, Array]]) -> pd.DataFrame:
    """Where the valley is, and `lower68` to `upper68`: where the truth is, bias removed."""
    (place, low, high), (depth, _, _) = np.transpose([c["valleys"] for c in columns])
    errors = np.array([c["band"] for c in columns])
    known = np.isfinite(errors[:, 0])
    spread = [
        np.interp(surfaces.x, surfaces.x[known], e[known]) if known.any() else np.nan
        for e in errors.T
    ]
    table = pd.DataFrame({"surface": H0, "x": surfaces.x, "y": place, "djs": depth})
    table = table.assign(low_errors=low, high_errors=high)
    return table.assign(lower68=place - spread[1], upper68=place - spread[0]).dropna(subset="y")


def _quadratic(valley: pd.DataFrame) -> dict[str, float]:
    terms = np.polyfit(valley["x"], valley["y"], 2) if len(valley) > 2 else [np.nan] * 3
    width = (valley["upper68"] - valley["lower68"]).median() / 2
    return dict(zip(("c0", "c1", "c2"), terms, strict=True)) | {
        "depth": valley["djs"].min(),
        "sigma_y": width,
    }


def _expansion_chi2(points: list[dict[str, Any]], name: str, packages_path: str | None) -> Array:
    data = load_expansion(**{_PROBES[name]: name}, packages=packages_path)  # type: ignore[arg-type]
    chi2 = np.full(len(points), np.nan)
    for index, point in enumerate(points):
        with suppress(Excluded):
            expansion, _, derived = shipped_surrogate().solve(point, Need.ACOUSTICS)
            lengths = expansion.transverse_distance(data.z), C_KM_S / expansion.hubble(data.z)
            model = data.predict(*lengths, derived["rdrag"])
            chi2[index] = np.sum(data.covariance.whiten(data.values - model) ** 2)
    return chi2


def _check(axes: Sequence[Axis], fixed: Mapping[str, float], points: int, theory: str) -> None:
    for name in [*(axis[0] for axis in axes), *fixed]:
        if name not in scan_plots.LABELS:
            raise InputError(
                f"Cannot scan or fix `{name}`. Choose from: {', '.join(scan_plots.LABELS)}."
            )
    names = [axis[0] for axis in axes] + list(fixed)
    if len(set(names)) < len(names) or {"H0", "thetastar"} <= set(names):
        raise InputError("Name each parameter once, and only one of H0 and thetastar.")
    if (
        not all(-np.inf < low < high < np.inf for _, low, high in axes)
        or not 4 <= points <= MAX_POINTS
    ):
        raise InputError(
            f"Each axis needs NAME LOW HIGH with LOW < HIGH, and 4 to {MAX_POINTS} points."
        )
    angles = [high for name, _, high in axes if name == "thetastar"] + [fixed.get("thetastar", 0)]
    if max(angles) > 0.1:
        raise InputError("Give `thetastar` in radians, as CAMB takes it: about 0.0104.")
    if theory not in ("emulator", "camb"):
        raise InputError("`theory` is emulator or camb.")


def _trace(
    surfaces: Surfaces, columns: list[dict[str, Array]], packages_path: str | None
) -> tuple[Scan, list[pd.DataFrame]]:
    """The result of a scan from its columns, and the valley of each surface."""
    bases, names, points = surfaces.fixed, surfaces.names, len(surfaces.x)
    valleys, fits, minima = [], [], []
    notes = [f"CAMB was called at {sum(int(c['calls']) for c in columns)} points."]
    for number, base in enumerate(bases):
        valley = _valley(surfaces, base["H0"], columns[number * points :][:points])
        along = [
            camb_point({**base, names[0]: a, names[1]: b}) for a, b in valley[["x", "y"]].values
        ]
        if valley.empty:
            notes.append("A surface has no valley inside the range of y. Widen it.")
        for probe in _PROBES if len(valley) else ():
            try:
                chi2 = valley[f"chi2_{probe}"] = _expansion_chi2(along, probe, packages_path)
            except InputError as reason:
                notes.append(f"No chi2 for {probe}: {reason}")
                continue
            place, least = lowest(valley["x"].to_numpy(), chi2)
            height = np.interp(place, valley["x"], valley["y"])
            minima.append(
                {"surface": base["H0"], "data": probe, "x": place, "y": height, "chi2": least}
            )
        valleys.append(valley)
        fits.append({"surface": base["H0"], **_quadratic(valley)})
    djs = np.reshape([c["djs"] for c in columns], (len(bases), points, points))
    return Scan(
        surfaces.x,
        surfaces.y,
        djs,
        pd.concat(valleys),
        pd.DataFrame(fits),
        pd.DataFrame(minima),
        list(dict.fromkeys(notes)),
    ), valleys


def _write(result: Scan, surfaces: Surfaces, valleys: list[pd.DataFrame], output: PathLike) -> None:
    H0, simulated = [base["H0"] for base in surfaces.fixed], surfaces.bands.simulated
    index = pd.MultiIndex.from_product([H0, result.x, result.y], names=["surface", "x", "y"])
    grid = pd.DataFrame({"djs": result.djs.ravel()}, index).reset_index()
    tables = grid, result.valleys, result.quadratics, result.expansion
    axes = dict(zip("xy", surfaces.names, strict=True))
    titles = [f"$H_0$ = {value:g}" * bool(np.isfinite(value)) for value in H0]
    with together(), styled():
        for name, table in zip(_TABLES, tables, strict=True):
            write_csv(Path(output, f"{name}.csv"), table.rename(columns=axes), simulated)
        for name, figure in scan_plots.draw(surfaces, result.djs, valleys, titles).items():
            save_figure(figure, Path(output, name), simulated)


def scan(
    x: Axis = ("w", -1.5, -0.6),
    y: Axis = ("wa", -3.0, 2.0),
    points: int = 100,
    H0: Sequence[float] = (67.32, 74.03),
    fixed: Mapping[str, float] | None = None,
    data: Any = "pla",
    spectra: Any = "TT",
    lmin: float = 30,
    lmax: float | None = None,
    theory: str = "emulator",
    seed: int = 0,
    output: PathLike = "results/scan",
    packages_path: str | None = None,
    processes: int | None = None,
    force: bool = False,
) -> Scan:
    """D_JS on a grid for each H0, with the other parameters at Planck's best fit or `fixed`."""
    fixed, packages_path = dict(fixed or {}), packages_path or resolve_packages_path()
    _check((x, y), fixed, points, theory)
    figures = [file for name in _FIGURES for file in figure_files(Path(output, name))]
    refuse_overwrite([*(Path(output, f"{name}.csv") for name in _TABLES), *figures], force)
    bands, names = load_sky(data, spectra, lmin, lmax, packages_path), (x[0], y[0])
    if {"H0", "thetastar"} & {*names, *fixed}:
        H0 = [fixed.get("H0", np.nan)]  # one surface
    bases = [{**BEST_FIT, "H0": value, **fixed} for value in dict.fromkeys(H0)]
    axes = np.linspace(x[1], x[2], points), np.linspace(y[1], y[2], points)
    surfaces = Surfaces(bands, bases, names, *axes, theory == "emulator", seed)
    job = {"grid": (x, y, points, bases, seed), "data": bands.fingerprint(), "theory": theory}
    job |= {"weights": shipped_surrogate().model.fingerprint, "camb": version("camb")}
    key = job_key(job | {"version": __version__})
    store = Path(output, "work", key)
    with resumable(store, key, force):
        columns = parallel_map(surfaces.column, len(bases) * points, "Columns", store, processes)
        result, valleys = _trace(surfaces, columns, packages_path)
        if mpi.is_main_process():
            _write(result, surfaces, valleys, output)
    return result
