# w0waCDM from Planck TT, TE, EE and low l, under the robust D_JS.
theory:
  cobaya_djs.Emulator: !defaults fragments/camb  # or `camb:`
likelihood:
  cobaya_djs.JensenShannon:
    weighting: robust
  cobaya_djs.LowT:
  cobaya_djs.LowE:
params: !defaults
  [fragments/lcdm, fragments/theta, fragments/w0wa, fragments/calibration]
prior: !defaults fragments/matter_era
sampler:
  cobaya_djs.FastMCMC: !defaults [fragments/mcmc, covmats/w0wa_robust]  # or `mcmc:`
output: chains/w0wa_robust
