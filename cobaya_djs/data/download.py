"""A data set's files on disk: where they are, whether they are intact, and their download."""

import hashlib
import tarfile
import tempfile
import zlib
from pathlib import Path

from cobaya_djs.data.description import DataSet, File
from cobaya_djs.errors import InputError
from cobaya_djs.storage import PathLike, write_bytes


def folder_of(data_set: DataSet, packages: PathLike | None) -> Path:
    if data_set.folder is None:
        return data_set.source.parent
    return Path(packages or "PACKAGES_PATH", "data", data_set.folder)


def _is_intact(path: Path, file: File) -> bool:
    if not path.is_file():
        return False
    return not file.sha256 or hashlib.sha256(path.read_bytes()).hexdigest() == file.sha256.lower()


def is_whole(data_set: DataSet, folder: Path) -> bool:
    return all(_is_intact(folder / file.path, file) for file in data_set.files.values())


def _mend(data_set: DataSet, file: File, packages: PathLike | None) -> str:
    install, option = data_set.install, f"-p {packages or 'PACKAGES_PATH'}"
    if install.cobaya:
        return f"Run `cobaya-install {install.cobaya} {option} --force`"
    if any(install) and data_set.shipped:
        likelihood = "JensenShannon" if data_set.kind == "cmb" else "LinearResponse"
        return f"Run `cobaya-install cobaya_djs.{likelihood} {option}`"
    if install.mirrors:  # `cobaya-install` tells a likelihood nothing of its options
        return f"Fetch it from {install.mirrors[0]}{file.path}"
    if install.archive:
        return f"Take it from {install.archive}"
    return (
        "Install cobaya-djs again" if data_set.shipped else f"Restore it, or mend {data_set.source}"
    )


def checked_files(data_set: DataSet, packages: PathLike | None) -> dict[str, Path]:
    """The path of each of the set's files, all of which have their checksums."""
    folder, paths = folder_of(data_set, packages), {}
    for role, file in data_set.files.items():
        path = paths[role] = folder / Path(file.path).expanduser()
        if _is_intact(path, file):
            continue
        mend = _mend(data_set, file, packages)
        if path.is_file():
            raise InputError(f"{path} fails its checksum, so it is changed or corrupt. {mend}.")
        elsewhere = ", or set COBAYA_PACKAGES_PATH" if data_set.folder else ""
        raise InputError(
            f"{data_set.name} is not installed: there is no {path}. {mend}{elsewhere}."
        )
    return paths


def _unpacked(address: str, names: list[str]) -> dict[str, bytes]:
    """The files of these names, from whichever folder of the archive."""
    import pooch

    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "archive")
        pooch.HTTPDownloader()(address, str(path), None)
        with tarfile.open(path) as archive:
            members = {Path(each.name).name: each for each in archive if each.isfile()}
            archive.fileobj.read(-1)  # gzip tests its checksum at the end
            streams = {name: archive.extractfile(members[Path(name).name]) for name in names}
            return {name: stream.read() for name, stream in streams.items() if stream}


def _download_archive(data_set: DataSet, address: str, folder: Path) -> None:
    """Other packages take a folder that is not empty for installed, so a failure leaves none."""
    names = [f.path for f in data_set.files.values() if not _is_intact(folder / f.path, f)]
    try:
        contents = _unpacked(address, names) if names else {}
    except (OSError, EOFError, KeyError, tarfile.TarError, zlib.error) as error:
        raise InputError(
            f"Could not get {', '.join(names)} whole from {address} ({str(error)[:120]}). Run the "
            f"command again, or unpack the archive by hand into {folder}."
        ) from None
    for name, content in contents.items():
        write_bytes(folder / name, content)


def download(data_set: DataSet, folder: Path) -> None:
    """Fetch what is missing or corrupt. A file gets its name only once its checksum holds."""
    import pooch

    if data_set.install.archive:
        _download_archive(data_set, data_set.install.archive, folder)
        return
    for name, checksum in data_set.files.values():
        faults, target = [], folder / name
        for mirror in data_set.install.mirrors:
            try:
                pooch.retrieve(mirror + name, checksum, fname=target.name, path=target.parent)
                break
            except (OSError, ValueError) as error:
                faults.append(f"{mirror}{name}: {str(error)[:120]}")
        else:
            raise InputError(
                f"Could not download {name} whole ({'; '.join(faults)}). Run the command "
                f"again, or fetch the file by hand into {folder}."
            )
