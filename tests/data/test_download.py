import hashlib
import shutil
import tarfile
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from cobaya.likelihoods.base_classes.planck_pliklite import PlanckPlikLite
from cobaya.likelihoods.planck_2018_lowl.EE_sroll2 import EE_sroll2

from cobaya_djs import InputError, JensenShannon, LowE
from cobaya_djs.components import described
from cobaya_djs.data.catalogue import named_set
from cobaya_djs.data.description import File, Install
from cobaya_djs.data.download import checked_files, download, is_whole

NAME, CONTENT = "COM-TT-full_R3.txt", b"30 1000 100 100\n"


@pytest.fixture
def mirrored(tmp_path, monkeypatch):
    """The only shipped set, with two mirrors on a loopback server. The first has a corrupt file."""
    for mirror, content in (("bad", CONTENT[:5]), ("good", CONTENT)):
        (tmp_path / mirror).mkdir()
        (tmp_path / mirror / NAME).write_bytes(content)
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()
    urls = [f"http://127.0.0.1:{server.server_port}/{mirror}/" for mirror in ("bad", "good")]
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    files = {"tt": File(NAME, hashlib.sha256(CONTENT).hexdigest())}
    data_set = replace(named_set("pla", "cmb"), files=files, install=Install(mirrors=urls))
    monkeypatch.setattr(described, "shipped_sets", lambda kinds: [data_set])
    yield data_set
    server.shutdown()
    server.server_close()


def test_install_passes_over_a_corrupt_mirror_and_mends_a_corrupt_file(mirrored, tmp_path):
    folder, path = tmp_path / "data" / mirrored.folder, str(tmp_path)
    assert JensenShannon.install(path=path)
    assert checked_files(mirrored, path)["tt"].read_bytes() == CONTENT
    (folder / NAME).write_bytes(b"cut")
    assert not JensenShannon.is_installed(path=path)
    with pytest.raises(
        InputError, match=r"corrupt\. Run `cobaya-install cobaya_djs\.JensenShannon"
    ):
        checked_files(mirrored, path)
    assert JensenShannon.install(path=path)
    assert is_whole(mirrored, folder)


def test_a_failed_download_leaves_nothing_and_names_the_mend(mirrored, tmp_path):
    (tmp_path / "good" / NAME).unlink()
    with pytest.raises(InputError, match="by hand"):
        download(mirrored, tmp_path / "here")
    assert not list((tmp_path / "here").iterdir())
    assert not JensenShannon.install(path=str(tmp_path))


@pytest.mark.parametrize("fault", [None, "cut", "changed", "another file", "missing"])
def test_acts_archive_fills_acts_folder_or_nothing(mirrored, tmp_path, monkeypatch, fault):
    archive, path = tmp_path / "good/act.tar.gz", tmp_path / "packages"
    with tarfile.open(archive, "w:gz", compresslevel=0) as file:
        name = "other.fits" if fault == "another file" else "v1.0/dr6_data_cmbonly.fits"
        file.add(tmp_path / "good" / NAME, name)
    packed = archive.read_bytes()
    damaged = {"cut": packed[:-4], "changed": packed.replace(CONTENT, CONTENT[::-1])}
    archive.write_bytes(damaged.get(fault, packed))
    address = mirrored.install.mirrors[fault != "missing"] + archive.name
    act = replace(named_set("act_dr6", "cmb"), install=Install(archive=address))
    monkeypatch.setattr(described, "shipped_sets", lambda kinds: [act])
    assert JensenShannon.install(path=str(path)) == (fault is None)
    assert JensenShannon.is_installed(path=str(path)) == path.exists() == (fault is None)
    if fault is None:
        assert (path / "data/ACTDR6CMBonly" / name).read_bytes() == CONTENT


def test_low_e_fetches_only_the_table_that_is_missing(packages, tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/planck_2018_lowE_native").symlink_to(
        packages / "data/planck_2018_lowE_native"
    )
    fetched, install = [], classmethod(lambda cls, **_: not fetched.append(cls))
    monkeypatch.setattr(EE_sroll2.__base__, "install", install)
    assert LowE(packages_path=str(tmp_path))
    assert not LowE.is_installed(path=str(tmp_path))
    assert LowE.install(path=str(tmp_path))
    assert fetched == [EE_sroll2]


@pytest.mark.parametrize(
    ("lost", "force", "fetched"),
    [
        (None, False, False),
        (None, True, True),
        ("version.dat", False, True),
        ("blmin.dat", False, True),
    ],
)
def test_plik_lite_is_fetched_again_if_forced_or_not_whole(
    packages, tmp_path, monkeypatch, lost, force, fetched
):
    plik, calls = named_set("plik_lite", "cmb"), []
    monkeypatch.setattr(described, "shipped_sets", lambda kinds: [plik])
    monkeypatch.setattr(PlanckPlikLite, "install", lambda **_: not calls.append(1))
    (folder := tmp_path / "data" / plik.folder).mkdir(parents=True)
    for file in (packages / "data" / plik.folder).iterdir():
        if file.name != lost:
            shutil.copyfile(file, folder / file.name)
    assert JensenShannon.install(path=str(tmp_path), force=force)
    assert bool(calls) == fetched


def test_the_real_files_count_as_installed(packages):
    assert JensenShannon.is_installed(path=str(packages))
