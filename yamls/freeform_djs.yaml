# As joint_djs, with smooth departures from w0-wa integrated out in closed form.
theory:
  cobaya_djs.Emulator: !defaults fragments/camb  # or `camb:`
likelihood:
  cobaya_djs.JensenShannon:
    weighting: power
  cobaya_djs.LowT:
  cobaya_djs.LowE:
  cobaya_djs.Lensing:
  cobaya_djs.LinearResponse:
    supernovae: union3
    bao: desi_dr2
    free_form: true
params: !defaults
  [fragments/lcdm, fragments/theta, fragments/w0wa, fragments/calibration]
prior: !defaults fragments/matter_era
sampler:
  cobaya_djs.FastMCMC: !defaults [fragments/mcmc, covmats/freeform_djs]  # or `mcmc:`
output: chains/freeform_djs
