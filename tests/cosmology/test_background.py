import camb
import numpy as np
import pytest
from cobaya_djs.emulator.design import TABLE_A
from cobaya_djs.emulator.universe import GRID
from scipy.integrate import solve_ivp

from cobaya_djs import InputError
from cobaya_djs.cosmology.background import Background
from cobaya_djs.cosmology.boltzmann import BEST_FIT, camb_parameters
from cobaya_djs.cosmology.dark_energy import CPL, Tabulated
from cobaya_djs.cosmology.growth import Z_START, Growth

Z = np.array([0.001, 0.1, 0.3, 0.77, 1.5, 2.33, 6, 50, 1089, 3000])


def assert_matches_camb(point, family, coefficients):
    expected = camb.get_background(camb_parameters(point), no_thermo=True)
    omega_cb = point["ombh2"] + point["omch2"]
    stretch, _ = Background(GRID, family).expand(point["H0"], omega_cb, coefficients, point["mnu"])
    distances = expected.comoving_radial_distance(Z, tol=1e-7)
    assert GRID.comoving_distance(Z) @ stretch == pytest.approx(distances, rel=3e-5)
    assert GRID.hubble_distance(Z) @ stretch == pytest.approx(1 / expected.h_of_z(Z), rel=3e-5)


@pytest.mark.parametrize(
    ("w", "wa", "H0", "mnu"),
    [(-1, 0, 67, 0.06), (-3, -3, 100, 0), (0.5, -2, 45, 0.4), (-1.5, 1.45, 70, 0.2)],
)
def test_distances_match_camb(w, wa, H0, mnu):
    assert_matches_camb(
        {**BEST_FIT, "w": w, "wa": wa, "H0": H0, "mnu": mnu}, CPL(), np.array([1 + w, wa])
    )


def test_a_table_is_read_as_camb_reads_it():
    w = -0.9 + 0.2 * np.sin(7 * TABLE_A)
    point = {**BEST_FIT, "use_tabulated_w": True, "wde_a_array": TABLE_A, "wde_w_array": w}
    assert_matches_camb(point, Tabulated(TABLE_A), 1 + w)


@pytest.mark.parametrize("a", [[0, 1], [0.5, 0.4, 1], [0.1, 0.9], [1]])
def test_bad_tables_are_refused(a):
    with pytest.raises(InputError, match="must rise"):
        Tabulated(a)


@pytest.mark.parametrize("z", [-0.1, np.nan, np.inf])
def test_bad_redshifts_are_refused(z):
    with pytest.raises(InputError, match="finite and not negative"):
        GRID.comoving_distance([z])


@pytest.mark.parametrize(("w", "wa", "ratio"), [(-1, 0, 2.2), (-0.4, -1.5, 1), (-2, 1.5, 5)])
def test_growth_matches_an_ode_solver(w, wa, ratio):
    def hubble(a):
        return np.sqrt(a**-3 * (1 + ratio * a ** (-3 * (w + wa)) * np.exp(-3 * wa * (1 - a))))

    def rates(a, y):  # D, and a^3 H dD/da
        return y[1] / (a**3 * hubble(a)), 1.5 * y[0] / (a**2 * hubble(a))

    start = 1 / (1 + Z_START)
    today = solve_ivp(
        rates, (start, 1), (start, start**3 * hubble(start)), rtol=1e-9, atol=1e-14
    ).y[0, -1]
    assert Growth(CPL()).features(ratio, np.array([1 + w, wa]))[0] == pytest.approx(
        np.log(today), abs=1e-4
    )
