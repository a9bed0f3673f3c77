import numpy as np
import pytest

from cobaya_djs.inference.chains import load_chain
from cobaya_djs.inference.runs import build_model

DJS = "cobaya_djs.JensenShannon"


@pytest.mark.parametrize("name", ["freeform_djs", "freeform_sampled", "joint_djs"])
def test_a_record_without_settled_options_gives_the_chains_chi2(packages, checkout, name):
    chain = load_chain(checkout / "tests/stored/reference" / name)
    info = chain.info
    for block in (*info["theory"].values(), *info["likelihood"].values()):
        for option in ("templates", "orthogonal_to", "keep_last_scattering"):
            block.pop(option, None)
    model, row = build_model(info), chain.draw(1).iloc[0]
    chi2 = -2 * model.loglikes(row[chain.sampled].to_numpy(), return_derived=False)
    assert chi2 == pytest.approx([row[f"chi2__{name}"] for name in model.likelihood], abs=0.01)


def test_fixing_parameters_in_a_models_record_keeps_its_likelihood(packages, shipped):
    run = shipped("freeform_djs")
    run["params"]["mnu"] = {"prior": [0.0, 0.3], "ref": 0.1, "proposal": 0.01}
    free, held = build_model(run), {"w": -0.9, "wa": -0.3, "mnu": 0.08}
    names = free.parameterization.sampled_params()
    point = dict(
        zip(names, free.prior.reference(random_state=np.random.default_rng(0)), strict=True)
    )
    rest = {name: value for name, value in point.items() if name not in held}

    def fixed(info):
        model = build_model({**info, "params": {**info["params"], **held}})
        return model.loglikes(rest, return_derived=False)

    expected = free.loglikes(point | held, return_derived=False)
    assert fixed(free.info()) == pytest.approx(expected, abs=1e-8)
    assert (abs(fixed(run) - expected) > 1e-3).sum() == 2  # D_JS and LinearResponse settle anew
