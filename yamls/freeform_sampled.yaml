# As joint_djs, with smooth departures from w0-wa sampled, so that every likelihood sees them.
theory:
  cobaya_djs.FreeFormW:
  cobaya_djs.Emulator: !defaults [fragments/camb, fragments/w_table]  # or `camb:`
likelihood:
  cobaya_djs.JensenShannon:
    weighting: power
  cobaya_djs.LowT:
  cobaya_djs.LowE:
  cobaya_djs.Lensing:
  cobaya_djs.LinearResponse:
    supernovae: union3
    bao: desi_dr2
    free_form: false
params: !defaults
  [fragments/lcdm, fragments/theta, fragments/w0wa, fragments/calibration]
prior: !defaults fragments/matter_era
sampler:
  cobaya_djs.FastMCMC: !defaults [fragments/mcmc, covmats/freeform_sampled]  # or `mcmc:`
output: chains/freeform_sampled
