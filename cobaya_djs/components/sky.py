"""CMB data by name, and their installation under Cobaya's packages path."""

from numbers import Real
from pathlib import Path
from typing import Any

from cobaya.likelihoods.base_classes.planck_pliklite import PlanckPlikLite
from cobaya.log import get_logger
from cobaya.tools import resolve_packages_path

from cobaya_djs.data import archive
from cobaya_djs.data.band_checks import Places, check_bands
from cobaya_djs.data.bands import CMB_SPECTRA, BandPowers
from cobaya_djs.data.files import is_path
from cobaya_djs.data.simulated_sky import simulate_sky
from cobaya_djs.data.spectra import add_sky_correlation, is_one_table, read_plik_lite, read_spectra
from cobaya_djs.emulator.reference import fiducial_spectra
from cobaya_djs.errors import InputError

PLANCK = ("plik_lite", "pla", "pla_binned")


def _folder(packages_path: str | None, name: str) -> Path:
    root = packages_path or resolve_packages_path()
    folder = Path(root or "") / "data" / name
    if not root or not folder.is_dir():
        raise InputError(
            f"The Planck data are not installed{f' in {root}' if root else ''}. Run "
            "`cobaya-install cobaya_djs.JensenShannon -p FOLDER`, or set COBAYA_PACKAGES_PATH."
        )
    return folder


def _spectrum_names(spectra: Any) -> list[str]:
    text = " ".join(map(str, spectra)) if isinstance(spectra, list | tuple) else str(spectra)
    letters = "".join(text.lower().replace(",", " ").split())
    names = [letters[start : start + 2] for start in range(0, len(letters), 2)]
    if not names or not set(names) <= set(CMB_SPECTRA):
        raise InputError(f"`spectra` takes any of TT, TE and EE, not {spectra!r}.")
    return names


def load_sky(
    data: Any = "plik_lite",
    spectra: Any = None,
    lmin: float | None = 30,
    lmax: float | None = None,
    packages_path: str | None = None,
) -> BandPowers:
    """The band powers that these options of the CMB likelihoods name."""
    names = None if spectra in (None, "all") else _spectrum_names(spectra)
    limits: list[object] = [limit for limit in (lmin, lmax) if limit is not None]
    if not all(isinstance(limit, Real) and not isinstance(limit, bool) for limit in limits):
        raise InputError(f"`lmin` and `lmax` must be numbers, not {lmin!r} and {lmax!r}.")
    name, complete = str(data).lower() if is_path(data) else "", True
    places: Places = {}
    if name == "plik_lite":
        bands = read_plik_lite(_folder(packages_path, PlanckPlikLite.install_options["directory"]))
    elif name == "simulated":
        bands = simulate_sky(fiducial_spectra())
    else:
        if name in PLANCK:
            folder = _folder(packages_path, archive.FOLDER)
            data = archive.spectrum_files(folder, names or CMB_SPECTRA, name == "pla_binned")
        elif is_one_table(data):
            if is_path(data) and not Path(data).expanduser().is_file():
                raise InputError(
                    f"`data: {data}` is neither a file nor one of {', '.join(PLANCK)}, simulated."
                )
            data = {names[0] if names else "tt": data}
        bands, complete, places = read_spectra(data)
    bands = bands.select(
        names or bands.names,
        30 if lmin is None else max(lmin, 2),
        float("inf") if lmax is None else lmax,
    )
    fiducial = fiducial_spectra(bands.lmax)
    check_bands(bands, fiducial, places)
    return bands if complete else add_sky_correlation(bands, fiducial)


class PlanckInstaller:
    """Lets `cobaya-install` fetch plik_lite, through Cobaya, and the archive's spectra."""

    @classmethod
    def is_installed(cls, path: str, data: bool = True, **options: Any) -> bool:
        return not data or (
            PlanckPlikLite.is_installed(path=path, **options)
            and archive.is_whole(Path(path) / "data" / archive.FOLDER)
        )

    @classmethod
    def install(cls, path: str, data: bool = True, force: bool = False, **options: Any) -> bool:
        if not data:
            return True
        folder = Path(PlanckPlikLite.get_path(path))
        # Cobaya writes version.dat last, so a folder without it is an interrupted download.
        whole = (folder / "version.dat").is_file() and not force
        if not whole and not PlanckPlikLite.install(path=path, **options):
            return False
        try:
            archive.download(Path(path) / "data" / archive.FOLDER)
        except InputError as error:
            get_logger(cls.__name__).error("%s", error)
            return False
        return True
