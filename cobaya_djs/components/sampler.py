"""Cobaya's MCMC with independent jumps, which cut the steps needed several times over."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from cobaya import mpi
from cobaya.samplers.mcmc import MCMC
from threadpoolctl import threadpool_limits

from cobaya_djs.components.cobaya_internals import quick_posterior, random_generator
from cobaya_djs.mixture import Mixture
from cobaya_djs.storage import Array, atomic
from cobaya_djs.tails import tail_effective_size

_ROWS_PER_PARAMETER = 30  # before the first jump
_REFIT_GROWTH = 1.25  # of the chain, between two fits of the mixture
_SHARES = (0.1, 0.85)  # the least and most of the slow steps that are jumps
_BATCH = 256  # jumps that are drawn at once
# The scout is a second walker, at a temperature that lowers the barriers between modes. Its points
# only guide some of the jumps, so it leaves no mark on the posterior.
_SCOUT_HEAT, _SCOUT_WEIGHT = 4.0, 0.07
_SCOUT_STEPS, _SCOUT_SHARE = 150, 0.05  # for each parameter, or of the chain's slow steps if more
_SCOUT_LEAST_SIZE = 9  # fewer parameters get as many steps, since a barrier is no lower for them
_PATIENCE = 10  # times mcmc's, since a jump may land in a mode far narrower than the local steps
# R-1 between pieces is about 1 / (samples in a piece). The tails must be worth this / R-1.
_TAIL_SAMPLES = 8


class FastMCMC(MCMC):
    r"""
    Cobaya's adaptive MCMC \cite{Lewis:2002ah,Lewis:2013hha}, mixed by cobaya-djs with
    Metropolis-Hastings jumps from a mixture of Student's t distributions fitted to the chain.
    """

    Rminus1_cl_stop: float

    def initialize(self) -> None:
        if self.output and self.output.is_resuming():
            self._trim_chain()
        super().initialize()
        self._random = random_generator(self)
        self._mixture: Mixture | None = None
        self._scouted: list[Array] = []
        self._fitted_rows = self._tried = self._accepted = 0
        self._chance = 0.0  # that a step is a jump
        self._patience = self.max_tries.value
        factors, sizes = np.array(self.oversampling_factors), np.array([*map(len, self.blocks)])
        self._slow_steps = (factors * sizes)[factors == factors.min()].sum() / (factors @ sizes)
        self._obstacle = self._why_no_jumps()
        if self._obstacle:
            self.mpi_warning("No jumps, because %s. The steps are those of mcmc.", self._obstacle)
        else:
            self.max_tries.value = self._patience = _PATIENCE * self._patience

    def _why_no_jumps(self) -> str:
        params = self.model.parameterization.sampled_params_info().items()
        if periodic := [name for name, block in params if block.get("periodic")]:
            return f"the run has periodic parameters ({', '.join(periodic)})"
        if self.drag:
            return "`drag` is on"
        return "" if self.learn_proposal else "`learn_proposal` is off"

    def _trim_chain(self) -> None:
        """Cut off a last line that a killed run left unfinished."""
        path = Path(self.output.prepare_collection(name=str(1 + mpi.rank()))[0])
        if path.is_file():
            text = path.read_bytes()
            with path.open("r+b") as file:
                file.truncate(text.rfind(b"\n") + 1)
            if text.count(b"\n") < 2:  # a header at most
                path.unlink()

    def set_checkpoint_info(self, checkpoint_info: dict[str, Any]) -> None:
        # Without this, a run killed while Cobaya rewrote its .updated.yaml could not resume.
        if self.output.get_updated_info(use_cache=True):
            super().set_checkpoint_info(checkpoint_info)
        else:
            self.mpi_size = checkpoint_info["sampler"][self.get_name()]["mpi_size"]

    def dump_covmat(self, covmat: Array) -> None:
        with atomic(self.covmat_filename()) as scratch:
            np.savetxt(
                scratch, covmat, header=" ".join(self.model.parameterization.sampled_params())
            )

    def run(self) -> None:
        # Threads only slow down products this small. CAMB's own threads are left alone.
        with threadpool_limits(1, user_api="blas"):
            self._learn_jumps()  # from the rows of a chain that is resumed
            super().run()

    def _settled_rows(self) -> tuple[Array, Array, Array]:
        """Points, weights and ln posterior of all ranks in turn, less each one's first fifth."""
        rows = self.collection.data.iloc[len(self.collection) // 5 :]
        columns = rows[["weight", "minuslogpost", *self.collection.sampled_params]]
        table = np.concatenate(mpi.allgather(columns.to_numpy(float)))
        return table[:, 2:], table[:, 0], -table[:, 1]

    def check_convergence_and_learn_proposal(self) -> None:
        # Cobaya's "bounds" are quantiles next to the median, so its test cannot see the tails.
        tolerance = self.Rminus1_cl_stop
        if self.Rminus1_last < self.Rminus1_stop and not self._tails_have_converged():
            self.Rminus1_cl_stop = 0
        super().check_convergence_and_learn_proposal()
        self.Rminus1_cl_stop = tolerance
        if not self.converged:
            self._learn_jumps()

    def _tails_have_converged(self) -> bool:
        samples = tail_effective_size(*self._settled_rows()[:2], self.Rminus1_cl_level)
        needed = _TAIL_SAMPLES / self.Rminus1_stop
        self.mpi_info(" - Tails: worth %d independent samples, of %d needed", samples, needed)
        return bool(samples >= needed)

    def _learn_jumps(self) -> None:
        if self._obstacle:
            return
        points, weights, log_posterior = self._settled_rows()
        enough = _ROWS_PER_PARAMETER * self.model.prior.d()
        if len(points) < max(enough, _REFIT_GROWTH * self._fitted_rows):
            return
        try:
            mixture = Mixture.fit(points, weights, self._random)
            mixture = mixture.patched(points, weights, log_posterior, self._random)
        except np.linalg.LinAlgError:  # a parameter has not moved yet
            return
        taken = self.collection["weight"].sum() * self.current_point.output_thin
        size = max(self.model.prior.d(), _SCOUT_LEAST_SIZE)
        steps = max(_SCOUT_SHARE * self._slow_steps * taken, _SCOUT_STEPS * size)
        self._scout(np.cov(points.T, aweights=weights), round(steps) - len(self._scouted))
        with suppress(np.linalg.LinAlgError):  # nor has the scout
            hot = Mixture.fit(np.array(self._scouted), np.ones(len(self._scouted)), self._random)
            mixture = mixture.mixed(hot.widened(_SCOUT_HEAT**-0.25), _SCOUT_WEIGHT)
        self._mixture, self._jumps = mixture, self._draw_jumps(mixture)
        self._fitted_rows, self._log_density = len(points), math.nan
        self._set_chance()

    def _scout(self, covariance: Array, steps: int) -> None:
        """Walk on at a higher temperature, with the steps of Gelman, Roberts & Gilks 1996."""
        size, heat = self.model.prior.d(), _SCOUT_HEAT * self.temperature
        root = 2.38 * np.linalg.cholesky(np.atleast_2d(covariance) * _SCOUT_HEAT / size)
        point = self._scouted[-1] if self._scouted else self.current_point.values.copy()
        logpost = self.model.logpost(point)
        for _ in range(steps):
            # Some steps are short, since the chain may span modes that are each far narrower.
            trial = point + self._random.uniform(0.1, 1.2) * root.dot(
                self._random.standard_normal(size)
            )
            there = quick_posterior(self.model, trial).logpost
            if logpost - there < heat * self._random.standard_exponential():
                point, logpost = trial, there
            self._scouted.append(point)

    def _set_chance(self) -> None:
        """Jumps stand in for slow steps, and for fewer of them where few succeed."""
        share = np.clip(5 * self._accepted / self._tried if self._tried else 1, *_SHARES)
        self._tried = self._accepted = 0
        self._chance = share * self._slow_steps / (1 - share + share * self._slow_steps)
        self.max_tries.value = self._patience / (1 - self._chance)

    def _draw_jumps(self, mixture: Mixture) -> Iterator[tuple[Array, float]]:
        while True:
            points = mixture.draw(self._random, _BATCH)
            yield from zip(points, mixture.log_density(points).tolist(), strict=True)

    def get_new_sample_metropolis(self) -> bool:
        if self._mixture is None or self._random.random() > self._chance:
            if accept := bool(super().get_new_sample_metropolis()):
                self._log_density = math.nan  # of the mixture at the current point
            return accept
        if math.isnan(self._log_density):
            self._log_density = self._mixture.log_density(self.current_point.values[None]).item()
        trial, log_density = next(self._jumps)
        results = quick_posterior(self.model, trial)
        hastings = self.temperature * (self._log_density - log_density)
        accept = self.metropolis_accept(results.logpost + hastings, self.current_point.logpost)
        self.process_accept_or_reject(accept, trial, results)
        if accept:
            self._log_density = log_density
        self._tried, self._accepted = self._tried + 1, self._accepted + accept
        return bool(accept)
