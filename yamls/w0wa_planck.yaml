# w0waCDM from Planck TT, TE, EE and low l, under Cobaya's own likelihoods.
theory:
  cobaya_djs.Emulator: !defaults fragments/camb  # or `camb:`
likelihood:
  planck_2018_highl_plik.TTTEEE_lite_native:
  planck_2018_lowl.TT:
  planck_2018_lowl.EE:
params: !defaults
  [fragments/lcdm, fragments/theta, fragments/w0wa, fragments/calibration]
prior: !defaults fragments/matter_era
sampler:
  cobaya_djs.FastMCMC: !defaults [fragments/mcmc, covmats/w0wa_planck]  # or `mcmc:`
output: chains/w0wa_planck
