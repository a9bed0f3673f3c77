# joint_djs with the local H0 of Riess et al. 2019.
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
    free_form: false
  H0.riess201903:
params: !defaults
  [fragments/lcdm, fragments/theta, fragments/w0wa, fragments/calibration]
prior: !defaults fragments/matter_era
sampler:
  cobaya_djs.FastMCMC: !defaults [fragments/mcmc, covmats/joint_riess_djs]  # or `mcmc:`
output: chains/joint_riess_djs
