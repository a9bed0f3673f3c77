import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("OMP_NUM_THREADS", "1")
settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


def _real(folder):
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"no real data in {folder}")
    return folder


@pytest.fixture(scope="session")
def packages():
    """A Cobaya packages path with the real data."""
    return _real(
        Path(os.environ.get("COBAYA_PACKAGES_PATH", "no-packages")).resolve() / "data"
    ).parent


@pytest.fixture(scope="session")
def samples(packages):
    """Published files as users bring them, in a folder `samples` beside the packages path."""
    return _real(packages.parent / "samples")


@pytest.fixture(scope="session")
def checkout():
    return Path(__file__).parents[1]
