import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cobaya_djs import InputError, JensenShannon
from cobaya_djs.components import sky
from cobaya_djs.data import archive

NAME, CONTENT = "COM-TT-full_R3.txt", b"30 1000 100 100\n"


@pytest.fixture
def mirrors(tmp_path, monkeypatch):
    """Two mirrors on a loopback server; the first serves a corrupt file."""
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
    monkeypatch.setattr(archive, "MIRRORS", urls)
    monkeypatch.setattr(archive, "SHA256", {NAME: hashlib.sha256(CONTENT).hexdigest()})
    monkeypatch.setattr(sky.PlanckPlikLite, "install", lambda **_: True)
    yield urls
    server.shutdown()
    server.server_close()


def test_install_passes_over_a_corrupt_mirror_and_mends_a_corrupt_file(mirrors, tmp_path):
    folder = tmp_path / "data" / archive.FOLDER
    assert JensenShannon.install(path=tmp_path.as_posix())
    assert archive.spectrum_files(folder, ["tt"], binned=False)["tt"].read_bytes() == CONTENT
    (folder / NAME).write_bytes(b"cut")
    with pytest.raises(InputError, match=r"corrupt\. Run `cobaya-install"):
        archive.spectrum_files(folder, ["tt"], binned=False)
    archive.download(folder)
    assert archive.is_whole(folder)


def test_a_failed_download_leaves_nothing_and_names_the_mend(mirrors, tmp_path):
    (tmp_path / "good" / NAME).unlink()
    with pytest.raises(InputError, match="by hand"):
        archive.download(tmp_path / "here")
    assert not list((tmp_path / "here").iterdir())
    assert not JensenShannon.install(path=tmp_path.as_posix())


def test_the_real_files_have_the_pinned_checksums(packages):
    assert JensenShannon.is_installed(path=str(packages))
