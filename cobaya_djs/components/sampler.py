"""Cobaya's MCMC with independent jumps, which cut the steps needed several times over."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from cobaya import mpi
from cobaya.samplers.mcmc import MCMC
from threadpoolctl import threadpool_limits

from cobaya_djs.storage import Array, atomic

_FREEDOM = 8  # of Student's t, whose tails must be heavier than the posterior's
_ROWS_PER_PARAMETER = 40


class FastMCMC(MCMC):
    r"""
    Cobaya's adaptive MCMC \cite{Lewis:2002ah,Lewis:2013hha}, mixed by cobaya-djs with
    Metropolis-Hastings jumps from a Student's t fitted to the chain so far.
    """

    _jumps: tuple[Array, Array, Array] | None = None  # centre, scale and inverse scale
    _share = 0.8  # of the steps that are jumps
    _tried = _accepted = 0

    def initialize(self) -> None:
        if self.output and self.output.is_resuming():
            self._trim_chain()
        super().initialize()
        self._learn_jumps()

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
            super().run()

    def check_convergence_and_learn_proposal(self) -> None:
        super().check_convergence_and_learn_proposal()
        self._learn_jumps()

    def _learn_jumps(self) -> None:
        rows, prior = len(self.collection), self.model.prior
        if (
            not self.learn_proposal
            or prior._periodic_bounds
            or rows < _ROWS_PER_PARAMETER * prior.d()
        ):
            return
        if self._tried:  # a curved posterior, where few jumps succeed, is better walked
            self._share = min(max(5 * self._accepted / self._tried, 0.1), 0.8)
            self._tried = self._accepted = 0
        covariance = self.collection.cov(first=rows // 3, tempered=True)
        try:
            scale = np.linalg.cholesky(covariance)
        except np.linalg.LinAlgError:  # a parameter has not moved yet
            return
        self._jumps = (
            self.collection.mean(first=rows // 3, tempered=True),
            scale,
            np.linalg.inv(scale),
        )

    def get_new_sample_metropolis(self) -> bool:
        if self._jumps is None or self._rng.random() > self._share:
            return bool(super().get_new_sample_metropolis())
        centre, scale, inverse = self._jumps
        there = self._rng.standard_normal(len(centre))
        there *= math.sqrt(_FREEDOM / self._rng.chisquare(_FREEDOM))
        here = inverse.dot(self.current_point.values - centre)
        ratio = (_FREEDOM + there.dot(there)) / (_FREEDOM + here.dot(here))
        hastings = (_FREEDOM + len(centre)) / 2 * math.log(ratio)  # ln q(here) / q(there)
        trial = centre + scale.dot(there)
        results = self.model.logposterior(trial, _no_check=True)
        accept = self.metropolis_accept(
            results.logpost + self.temperature * hastings, self.current_point.logpost
        )
        self.process_accept_or_reject(accept, trial, results)
        self._tried, self._accepted = self._tried + 1, self._accepted + accept
        return bool(accept)
