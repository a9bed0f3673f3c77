"""The Planck Legacy Archive's spectra (third release): names, checksums and download."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from cobaya_djs.errors import InputError

FOLDER = "planck_2018_pla_spectra"
MIRRORS = (
    "https://irsa.ipac.caltech.edu/data/Planck/release_3/ancillary-data/cosmoparams/",
    "https://pla.esac.esa.int/pla/aio/product-action?COSMOLOGY.FILE_ID=",
)
SHA256 = {
    "COM_PowerSpect_CMB-TT-full_R3.01.txt": (
        "ccf3113604020536f6f13ccf51680a7316ad0f32da558eee7f625e613bdd5522"
    ),
    "COM_PowerSpect_CMB-TE-full_R3.01.txt": (
        "8b2c97d8865ebfdfb2b23c3e6883a39820734b804ba6e353533657b3a2f71425"
    ),
    "COM_PowerSpect_CMB-EE-full_R3.01.txt": (
        "c865c56fe215e17e45eeed1069ddcd7d13365735f439fd63cc9c9325db97d67f"
    ),
    "COM_PowerSpect_CMB-TT-binned_R3.01.txt": (
        "ed2b8b51b033e668e661f6cf4eb7705f15bcaf358189dfc4a4481cc7020130cd"
    ),
    "COM_PowerSpect_CMB-TE-binned_R3.02.txt": (
        "191a588f9000885e931739ddb4f88717c29f79a45abd337837dac8032aed0137"
    ),
    "COM_PowerSpect_CMB-EE-binned_R3.02.txt": (
        "bd30fc1121c0d1c2e1a6ac997b30ac14ea1fdd42bc91ecc40d594c00463ffdb2"
    ),
}


def _is_intact(path: Path) -> bool:
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == SHA256[path.name]


def is_whole(folder: Path) -> bool:
    return all(_is_intact(folder / name) for name in SHA256)


def spectrum_files(folder: Path, spectra: Sequence[str], binned: bool) -> dict[str, Path]:
    """The checked file of each spectrum."""
    files = {}
    for spectrum in spectra:
        tag = f"-{spectrum.upper()}-{'binned' if binned else 'full'}_"
        path = files[spectrum] = folder / next(name for name in SHA256 if tag in name)
        if not _is_intact(path):
            raise InputError(
                f"{path} is missing or corrupt. Run `cobaya-install cobaya_djs.JensenShannon`."
            )
    return files


def download(folder: Path) -> None:
    """Fetch what is missing or corrupt. A file gets its name only once its checksum holds."""
    import pooch

    for name, checksum in SHA256.items():
        faults = []
        for mirror in MIRRORS:
            try:
                pooch.retrieve(mirror + name, checksum, fname=name, path=folder)
                break
            except (OSError, ValueError) as error:
                faults.append(f"{mirror}{name}: {str(error)[:120]}")
        else:
            raise InputError(
                f"Could not download {name} whole ({'; '.join(faults)}). Run the command "
                f"again, or fetch the file by hand into {folder}."
            )
