"""Templates for the sampled parameters that the standard calibration does not cover."""

import logging
from typing import Any

import numpy as np
from cobaya.model import Model

from cobaya_djs.components.free_form import FreeFormW
from cobaya_djs.errors import InputError
from cobaya_djs.storage import Array

# What the five standard templates and the amplitudes span, in CAMB's and CLASS's names.
# Late dark energy reaches the bands through the acoustic scale and lensing.
COVERED = {
    *("ombh2", "omegabh2", "omega_b", "omch2", "omegach2", "omega_cdm", "ns", "n_s"),
    *("H0", "h", "thetastar", "cosmomc_theta", "theta_s_100", "100*theta_s"),
    *("As", "A_s", "sigma8", "tau", "tau_reio", "zrei", "z_reio"),
    *("w", "wa", "w0", "w0_fld", "wa_fld", "wde_w_array"),
}


def centres_and_steps(model: Any) -> tuple[Array, Array]:
    """A typical point and a small step for each sampled parameter, from `ref` or the prior."""
    prior, centres, steps = model.prior, [], []
    blocks = model.parameterization.sampled_params_info().values()
    for block, pdf, ref in zip(blocks, prior.pdf, prior.ref_pdf, strict=True):
        spread = hasattr(ref, "mean") and hasattr(ref, "rvs")
        centre = ref.mean() if spread else ref
        centres.append(pdf.mean() if centre is None or np.isnan(centre) else centre)
        steps.append(block.get("proposal") or (ref.std() if spread else pdf.std() / 10))
    return np.array(centres, dtype=float), np.array(steps, dtype=float)


def uncovered_parameters(model: Any) -> list[str]:
    """The sampled parameters that reach the spectra by an input outside `COVERED`."""
    source = model.provider.requirement_providers["Cl"]
    theories = {source, *model._dependencies.get(source, ())}
    inputs = {
        p for theory in theories if not isinstance(theory, FreeFormW) for p in theory.input_params
    }
    reach = model.parameterization.sampled_input_dependence().items()
    return [name for name, others in reach if inputs.intersection([name, *others]) - COVERED]


def extra_templates(model: Any, names: list[str], requirement: dict[str, int]) -> list[Array]:
    """The response of TT, TE and EE to each parameter, by the run's own theory."""
    info = model.info()
    inputs = model.parameterization.input_params()
    params = {name: block for name, block in info["params"].items() if name in inputs}
    theory = {
        name: {
            key: value for key, value in block.items() if key not in ("output_params", "version")
        }
        for name, block in info["theory"].items()
    }
    centre, steps = centres_and_steps(model)
    sampled, bounds = list(model.parameterization.sampled_params()), model.prior.bounds()
    length, templates = max(requirement.values()) + 1, []
    logging.getLogger("templates").info(
        "Computing D_JS templates for %s at %s.",
        names,
        dict(zip(sampled, centre.tolist(), strict=True)),
    )
    with Model(
        params, {"one": {"noise": None}}, None, theory, model.components[0].packages_path
    ) as twin:
        twin.add_requirements({"Cl": requirement})
        for name in names:
            index, ends = sampled.index(name), []
            for step in (steps[index], -steps[index]):
                point = centre.copy()
                point[index] = np.clip(centre[index] + step, *bounds[index])
                if not np.isfinite(twin.logpost(point)):
                    raise InputError(
                        f"The theory fails at {name} = {point[index]:g}, where D_JS needs its "
                        "template. Give every parameter a `ref` inside the posterior."
                    )
                cl = twin.provider.get_Cl(ell_factor=True)
                ends.append([cl.get(key, np.zeros(length))[:length] for key in ("tt", "te", "ee")])
            templates.append(np.array(ends[0]) - np.array(ends[1]))
    return templates
