# w0waCDM from P-ACT, Planck's lensing, DESI DR2 and Union3, under the Gaussian likelihood.
theory:
  cobaya_djs.Emulator: !defaults fragments/camb_act  # or `camb:`
likelihood:
  cobaya_djs.Gaussian:
    data: p_act
  cobaya_djs.LowT:
  cobaya_djs.LowE:
    table: sroll2
  cobaya_djs.Lensing:
  cobaya_djs.LinearResponse:
    supernovae: union3
    bao: desi_dr2
    free_form: false
params: !defaults
  [fragments/lcdm, fragments/theta, fragments/w0wa, fragments/calibration_act]
prior: !defaults fragments/matter_era
sampler:
  cobaya_djs.FastMCMC: !defaults [fragments/mcmc, covmats/pact_joint]  # or `mcmc:`
output: chains/pact_joint
