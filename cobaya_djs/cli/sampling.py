"""Several runs of Cobaya at once. Each writes its chain to its own `output`."""

import logging
from functools import partial
from typing import Any

import cobaya
from cobaya import mpi

from cobaya_djs.inference.runs import quiet_cobaya
from cobaya_djs.jobs.parallel import parallel_map
from cobaya_djs.storage import writing


def _sample(runs: list[dict[str, Any]], index: int) -> dict[str, Any]:
    with quiet_cobaya(), writing(runs[index]["output"]):
        cobaya.run(runs[index], debug=logging.CRITICAL)
    return {}


def run_chains(runs: list[dict[str, Any]], processes: int | None = None) -> None:
    """Sample each run: side by side on local cores, or in turn with a chain on every MPI rank."""
    if mpi.more_than_one_process():
        for index in range(len(runs)):
            _sample(runs, index)
    else:
        parallel_map(partial(_sample, runs), len(runs), "Chains", processes=processes)
