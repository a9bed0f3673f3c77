# LCDM from Planck and ACT DR6 (P-ACT), under the Gaussian likelihood.
theory:
  cobaya_djs.Emulator: !defaults fragments/camb_act  # or `camb:`
likelihood:
  cobaya_djs.Gaussian:
    data: p_act
  cobaya_djs.LowT:
  cobaya_djs.LowE:
    table: sroll2
params: !defaults
  [fragments/lcdm, fragments/theta, fragments/calibration_act]
sampler:
  cobaya_djs.FastMCMC: !defaults [fragments/mcmc, covmats/pact_gaussian]  # or `mcmc:`
output: chains/pact_gaussian
