"""The defaults of `reconstruct`. The command line shows them without loading NumPy."""

NODES = 40  # of w(z); up to z = 2.3 they are 0.03 apart in ln(1 + z), the least smoothing length
MOCKS = 1000  # they give the test of w = -1 to about 1 / sqrt(MOCKS) = 0.03 sigma
SEED = 0
RULE = "evidence"  # by which the smoothing is chosen
# Gaussian priors, as (mean, sigma).
WEAK_OMEGAM = (0.3, 0.2)
FLAT = (0.0, 0.0)  # on Omega_k
