# LCDM from Planck and ACT DR6 (P-ACT), under D_JS with the paper's modal fraction.
theory:
  cobaya_djs.Emulator: !defaults fragments/camb_act  # or `camb:`
likelihood:
  cobaya_djs.JensenShannon:
    data: p_act
    weighting: power
  cobaya_djs.LowT:
  cobaya_djs.LowE:
    table: sroll2
params: !defaults
  [fragments/lcdm, fragments/theta, fragments/calibration_act]
sampler:
  cobaya_djs.FastMCMC: !defaults [fragments/mcmc, covmats/pact_djs]  # or `mcmc:`
output: chains/pact_djs
