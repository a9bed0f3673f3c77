"""The emulator and a stack of corrections, as the theory of one run."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cobaya_djs.cosmology.acoustics import BEFORE_PIVOT
from cobaya_djs.cosmology.epochs import optical_depth
from cobaya_djs.cosmology.growth import GrowthHistory
from cobaya_djs.emulator.correction import Correction
from cobaya_djs.emulator.derived import FORMULAS, helium
from cobaya_djs.emulator.extension import DEPARTURES, Extension, Extrapolation, Guess
from cobaya_djs.emulator.fits import CLUSTERING, clustering_state, load_fit
from cobaya_djs.emulator.layout import Layout
from cobaya_djs.emulator.outputs import CMB, GROWTH, Outputs
from cobaya_djs.emulator.prediction import Prediction, Spectra
from cobaya_djs.emulator.surrogate import Need
from cobaya_djs.storage import Array

_OF_THE_TWIN = (
    *("ln_ombh2", "ln_omch2", "ln_theta", "tau", "logA", "ns", "mnu", "ln_h", "early_fraction"),
    *("ln_growth", "growth_moment_0"),
)
_NO_DEPARTURES = dict.fromkeys(DEPARTURES, 0.0)
_INNER = 0.8  # of the way to a region's edge, from where the slope there is taken
_LENSING_L = 200  # the potential here stands for the strength of lensing
_LATE_NODES = (20, 40)  # of the background's grid, near z = 0.6 and 2


class Emulation:
    """Answers for a run that asks for `outputs`."""

    def __init__(self, extension: Extension, outputs: Outputs, stack: Sequence[Correction]) -> None:
        self.extension, self.outputs, self.stack = extension, outputs, stack
        self.need = max(each.need for each in (outputs, *(c.outputs for c in stack)))
        multipoles = extension.description.multipoles
        self.layout = Layout(multipoles, max(outputs.lmax, multipoles.lmax))
        self.layouts = [Layout(multipoles, max(c.outputs.lmax, multipoles.lmax)) for c in stack]
        self.lensing_node = int(np.searchsorted(multipoles.lensing_ell, _LENSING_L))
        self.has_bb = any(each.outputs.bb for each in stack)

    def answer(self, point: Mapping[str, Any]) -> "Emulated":
        if "zrei" in point:
            guess = self.extension.guess(point, Need.DISTANCES)
            point = {**point, "tau": optical_depth(guess.background, helium(guess), point["zrei"])}
        guess = self.extension.guess(point, self.need)
        if "sigma8" in point:
            scale = (point["sigma8"] / FORMULAS["sigma8"](guess)) ** 2
            guess = self.extension.guess({**point, "As": point["As"] * scale}, self.need)
        return Emulated(self, guess)

    def bases(self) -> dict[Any, Spectra]:
        """For each block of an answer in the core, the spectra that one unit of it adds."""
        parts: dict[Any, Spectra] = self.extension.model.zones[0].bases()
        if self.stack:
            parts["lensing"] = {}
            parts["potential"] = {"pp": self.layout.lensing_basis}
        for index, (correction, layout) in enumerate(zip(self.stack, self.layouts, strict=True)):
            for part in layout.matrices.keys() & correction.regressions.keys():
                basis, names = correction.regressions[part].basis, correction.outputs.cmb
                numbers = basis.T.reshape(len(names), -1, len(basis))
                spectra = (layout.matrices[part] @ each for each in numbers)
                parts[index, part] = dict(zip(names, spectra, strict=True))
        length = self.layout.lmax + 1
        return {key: _complete(part, length) for key, part in parts.items() if part}

    def projector(self, linear: Callable[[Spectra], Array]) -> Callable[["Emulated"], Array]:
        """A quick form of any linear function of the spectra of a `Prediction` that is linear."""
        matrices = {key: linear(basis) for key, basis in sorted(self.bases().items(), key=str)}
        first: Any
        (first, matrix), *rest = (
            (key, np.ascontiguousarray(matrix, dtype=float))
            for key, matrix in matrices.items()
            if matrix.any()
        )

        def project(answer: Emulated) -> Array:
            block = answer.block if self.stack else answer.prediction.block
            total: Array = matrix.dot(block(first))
            for key, more in rest:
                total += more.dot(block(key))
            return total

        return project


def _resized(rows: Array, length: int) -> Array:
    """Cut, or padded with zeros, along the first axis."""
    if len(rows) >= length:
        return rows[:length]
    return np.concatenate([rows, np.zeros((length - len(rows), *rows.shape[1:]))])


def _complete(part: Spectra, length: int) -> Spectra:
    zero = np.zeros((length, next(iter(part.values())).shape[1]))
    return {name: _resized(part[name], length) if name in part else zero for name in (*CMB, "pp")}


class Emulated:
    """The `Answer` at one point. Each part is evaluated when it is first needed."""

    prediction: Prediction

    def __init__(self, emulation: Emulation, guess: Guess) -> None:
        self.emulation, self.guess, self._stack = emulation, guess, emulation.stack
        self.prediction = guess.spectra  # type: ignore[assignment]  # no spectra are asked of None
        self._amplitudes: dict[Hashable, Array] = {}
        self._positions: list[tuple[Array, float]] = []  # each with its reach
        # Whether the point is where the emulator, or else its last correction, was tested.
        self.is_trusted = type(guess.spectra) is not Extrapolation and not guess.rough
        for correction in self._stack:
            position = correction.position(self.variables, guess.point)
            if correction.about.get("slight"):
                self._positions.append((np.minimum(np.maximum(position, -1), 1), 1.0))
            else:
                self._positions.append((position, reach := correction.reach(position)))
                self.is_trusted = reach <= 1 and ("witness" in correction.about or not guess.rough)

    @cached_property
    def variables(self) -> dict[str, Any]:
        """What a correction may be a function of, beside the inputs that the run adds."""
        point, background, _, prediction, departures, _ = self.guess
        if prediction is None:
            dark, contents = background.dark_fraction, background.contents
            own = {
                "ln_ombh2": math.log(contents.ombh2),
                "ln_matter": math.log(background.omega_m),
                "ln_h": math.log(background.H0 / 100),
                "mnu": contents.neutrinos.mnu,
                "tau": point["tau"],
                **{f"dark_fraction_{node}": dark[node] for node in (*_LATE_NODES, BEFORE_PIVOT)},
            }
        else:
            own = {name: prediction.features[name] for name in _OF_THE_TWIN}
            own["ln_lensing"] = math.log(prediction.block("lensing")[self.emulation.lensing_node])
            own.update(departures or _NO_DEPARTURES)
        return own

    @cached_property
    def damped_amplitude(self) -> float:
        return float(1e10 * self.guess.point["As"] * math.exp(-2 * self.guess.point["tau"]))

    def _amplitude(self, index: int, name: str) -> Array:
        """Beyond its region a correction goes on linearly, where a polynomial would run wild."""
        if (index, name) not in self._amplitudes:
            correction, (position, reach) = self._stack[index], self._positions[index]
            at, calls = correction.regressions[name].amplitudes, correction.arrays["calls"]
            if reach <= 1:
                found = at(calls, position)
            else:
                edge, inner = at(calls, position / reach), at(calls, _INNER * position / reach)
                found = edge + (edge - inner) * (reach - 1) / (1 - _INNER)
            self._amplitudes[index, name] = found
        return self._amplitudes[index, name]

    def _change(self, index: int, name: str) -> Array:
        return np.asarray(
            self._amplitude(index, name).dot(self._stack[index].regressions[name].basis)
        )

    def _correcting(self, name: str) -> list[int]:
        return [index for index, each in enumerate(self._stack) if name in each.regressions]

    def block(self, key: Any) -> Array:
        """The amplitudes of one of `Emulation.bases`."""
        if key == "potential":
            nodes = self.emulation.layout.continued(self.prediction.block("lensing")[:-1])
            for index in self._correcting("potential"):
                change = self._change(index, "potential")
                nodes = nodes * np.exp(change.take(np.arange(len(nodes)), mode="clip"))
            return nodes
        if isinstance(key, str):
            return self.prediction.block(key)
        return self.damped_amplitude * self._amplitude(*key)

    def spectra(self) -> dict[str, Array]:
        return self._spectra

    @cached_property
    def _spectra(self) -> dict[str, Array]:
        emulation = self.emulation
        cmb, length = self.prediction.cmb(), emulation.layout.lmax + 1
        if self._stack or length > cmb.shape[1]:
            base, cmb = cmb, np.zeros((3 + emulation.has_bb, length))
            cmb[:3, : base.shape[1]] = base
        for index, layout in enumerate(emulation.layouts):
            for part in layout.matrices.keys() & self._stack[index].regressions.keys():
                numbers = self._change(index, part).reshape(len(self._stack[index].outputs.cmb), -1)
                added = (layout.matrices[part] @ (self.damped_amplitude * numbers.T))[:length].T
                cmb[: len(added), : added.shape[1]] += added
        potential = emulation.layout.lensing_basis.dot(self.block("potential"))
        return dict(zip(CMB, cmb, strict=False), pp=potential)

    def derived(self, name: str) -> float:
        """A correction adds to it, or to the logarithm of sigma8."""
        value = FORMULAS[name](self.guess) if name in FORMULAS else 0.0
        for index in self._correcting(name) if self._stack else ():
            change = self._change(index, name).item()
            value = value * math.exp(change) if name == "sigma8" else value + change
        return value

    @cached_property
    def _growth(self) -> GrowthHistory:
        return self.emulation.extension.growth.history(self.guess.background)

    def _clustering(self, name: str, z: Array) -> Array:
        amplitude, rate = self._growth.at(z)
        state = clustering_state(self.guess.background, z, rate)
        of_amplitude, of_rate = np.exp(load_fit(CLUSTERING).polynomial(state)).T
        sigma8 = self.prediction.sigma8 * amplitude * of_amplitude
        return np.asarray(sigma8 * rate * of_rate if name == "fsigma8" else sigma8)

    def along(self, name: str, z: ArrayLike) -> Array:
        """A correction multiplies it. One that lacks a function of growth has sigma8's."""
        background = self.guess.background
        if name == "Hubble":
            values = background.hubble(z)
        elif name == "angular_diameter_distance":
            values = background.angular_diameter_distance(z)
        elif name == "comoving_radial_distance":
            values = background.comoving_radial_distance(z)
        else:
            values = self._clustering(name, np.atleast_1d(np.asarray(z, dtype=float)))
        for index, correction in enumerate(self._stack):
            if name in correction.regressions:
                nodes = correction.outputs.redshifts[name]
                values = values * np.exp(np.interp(z, nodes, self._change(index, name)))  # type: ignore[arg-type]
            elif name in GROWTH and "sigma8" in correction.regressions:
                values = values * np.exp(self._change(index, "sigma8"))
        return values
