# w0waCDM from Planck and the local H0 of Riess et al. 2019, under D_JS.
theory:
  cobaya_djs.Emulator: !defaults fragments/camb  # or `camb:`
likelihood:
  cobaya_djs.JensenShannon:
    weighting: power
  cobaya_djs.LowT:
  cobaya_djs.LowE:
  H0.riess201903:
params: !defaults
  [fragments/lcdm, fragments/theta, fragments/w0wa, fragments/calibration]
prior: !defaults fragments/matter_era
sampler:
  cobaya_djs.FastMCMC: !defaults [fragments/mcmc, covmats/riess_djs]  # or `mcmc:`
output: chains/riess_djs
