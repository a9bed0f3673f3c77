# w0waCDM from Planck with lensing, DESI DR2 and Union3, under Cobaya's own likelihoods.
theory:
  cobaya_djs.Emulator: !defaults fragments/camb  # or `camb:`
likelihood:
  planck_2018_highl_plik.TTTEEE_lite_native:
  planck_2018_lowl.TT:
  planck_2018_lowl.EE:
  planck_2018_lensing.native:
  bao.desi_dr2:
  sn.union3:
params: !defaults
  [fragments/lcdm, fragments/theta, fragments/w0wa, fragments/calibration]
prior: !defaults fragments/matter_era
sampler:
  cobaya_djs.FastMCMC: !defaults [fragments/mcmc, covmats/joint_planck]  # or `mcmc:`
output: chains/joint_planck
