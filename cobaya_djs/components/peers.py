"""The likelihoods that a component's result will be multiplied with."""

from functools import lru_cache
from typing import Any

from cobaya.likelihood import LikelihoodCollection
from cobaya.log import LoggedError
from cobaya.tools import deepcopy_where_possible, str_to_list

from cobaya_djs.components.caller import caller_variables


def kept_by_post(model: Any) -> dict[str, Any]:
    """Under Cobaya's `post`, the options of the likelihoods that stay in the chain.

    `post` builds a model of the added likelihoods alone, and tells it nothing of the others.
    """
    post = caller_variables("cobaya.post")
    if not post or post["add"]["likelihood"].keys() != model.likelihood.keys():
        return {}
    blocks = post["out_combined"]["likelihood"]
    return {name: block for name, block in blocks.items() if name not in model.likelihood}


def has_cmb(blocks: dict[str, Any]) -> bool:
    """Whether any of these likelihood blocks, with their defaults, has the type CMB."""
    return any("CMB" in str_to_list((block or {}).get("type") or []) for block in blocks.values())


@lru_cache(maxsize=1)  # every component asks, and under `post` the answer loads data
def peers(model: Any) -> dict[str, Any]:
    """Every likelihood of the run by name, with those that `post` keeps."""
    found = dict(model.likelihood)
    for name, block in kept_by_post(model).items():
        try:
            info = {name: deepcopy_where_possible(block)}
            found |= LikelihoodCollection(info, model.components[0].packages_path, theory={})
        except LoggedError:
            model.log.warning("Cannot check for overlaps with %s, which does not load.", name)
    return found
