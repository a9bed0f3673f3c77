# H0 with no CMB: LCDM from DESI DR2, with the baryon density from BBN (Schoneberg, arXiv:2401.15054).
theory:
  cobaya_djs.Emulator: !defaults fragments/camb  # or `camb:`
likelihood:
  cobaya_djs.LinearResponse:
    bao: desi_dr2
    free_form: false
params: !defaults fragments/background
sampler:
  cobaya_djs.FastMCMC: !defaults [fragments/mcmc, covmats/bao_bbn]  # or `mcmc:`
output: chains/bao_bbn
