# LCDM from Planck TT, TE, EE and low l, under the robust D_JS.
theory:
  cobaya_djs.Emulator: !defaults fragments/camb  # or `camb:`
likelihood:
  cobaya_djs.JensenShannon:
    weighting: robust
  cobaya_djs.LowT:
  cobaya_djs.LowE:
params: !defaults
  [fragments/lcdm, fragments/theta, fragments/calibration]
sampler:
  cobaya_djs.FastMCMC: !defaults [fragments/mcmc, covmats/lcdm_robust]  # or `mcmc:`
output: chains/lcdm_robust
