# LCDM from Planck TT, TE, EE and low l, under D_JS weighted by modes.
theory:
  cobaya_djs.Emulator: !defaults fragments/camb  # or `camb:`
likelihood:
  cobaya_djs.JensenShannon:
    weighting: modes
  cobaya_djs.LowT:
  cobaya_djs.LowE:
params: !defaults
  [fragments/lcdm, fragments/theta, fragments/calibration]
sampler:
  cobaya_djs.FastMCMC: !defaults [fragments/mcmc, covmats/lcdm_modes]  # or `mcmc:`
output: chains/lcdm_modes
