"""The distance data that a set of options names, for the likelihoods and for `reconstruct`."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from cobaya_djs.data.cuts import check_cuts_have_data, cut_expansion, cut_supernovae
from cobaya_djs.data.expansion import ExpansionData, check_sound_horizon, load_expansion
from cobaya_djs.data.files import is_given
from cobaya_djs.data.supernovae import Supernovae, load_supernovae
from cobaya_djs.errors import InputError
from cobaya_djs.storage import PathLike

SUPERNOVA_OPTIONS = ("supernovae", "supernovae_covariance", "supernovae_systematics")
EXPANSION_OPTIONS = ("bao", "hubble", "bao_covariance", "hubble_covariance")


def load_distances(
    options: Mapping[str, Any], packages: PathLike | None
) -> tuple[Supernovae | None, ExpansionData | None]:
    """The supernovae, and the BAO with H(z), after the cuts. Each is None if not asked for."""
    supernovae, expansion, rs_fid = None, None, options["bao_rs_fid"]
    check_sound_horizon(rs_fid, options["bao"])
    check_cuts_have_data(options)
    bao, hubble, bao_matrix, hubble_matrix = sources = [options[n] for n in EXPANSION_OPTIONS]
    if any(map(is_given, sources)):
        expansion = load_expansion(bao, hubble, bao_matrix, hubble_matrix, rs_fid, packages)
        counts = Counter(expansion.surveys)
        if shared := sorted(survey for survey, count in counts.items() if count > 1):
            raise InputError(
                f"{expansion.name} both hold BAO from {' and '.join(shared)}, which would count "
                f"twice. {expansion.if_counted_twice or 'Remove one.'}"
            )
        expansion = cut_expansion(expansion, options)
    table, total, systematics = sources = [options.get(name) for name in SUPERNOVA_OPTIONS]
    if any(map(is_given, sources)):
        supernovae = cut_supernovae(load_supernovae(table, total, systematics, packages), options)
    return supernovae, expansion
