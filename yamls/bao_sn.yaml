# w0waCDM with no CMB, from DESI DR2 and Pantheon+. BBN only turns their H0 r_drag into H0.
theory:
  cobaya_djs.Emulator: !defaults fragments/camb  # or `camb:`
likelihood:
  cobaya_djs.LinearResponse:
    supernovae: pantheonplus
    bao: desi_dr2
    free_form: false
params: !defaults [fragments/background, fragments/w0wa]
prior: !defaults fragments/matter_era
sampler:
  cobaya_djs.FastMCMC: !defaults [fragments/mcmc, covmats/bao_sn]  # or `mcmc:`
output: chains/bao_sn
