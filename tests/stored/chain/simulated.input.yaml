theory:
  cobaya_djs.Emulator: null
likelihood:
  cobaya_djs.JensenShannon:
    data: simulated
  cobaya_djs.LinearResponse:
    supernovae: simulated
params:
  ombh2: 0.022383
  omch2:
    prior:
    - 0.1
    - 0.14
    ref: 0.12
    proposal: 0.0003
  H0:
    prior:
    - 60
    - 75
    ref: 67.3
    proposal: 0.1
  w:
    prior:
    - -1.5
    - -0.5
    ref: -1
    proposal: 0.005
  tau: 0.0543
  As: 2.1e-09
  ns: 0.966
sampler:
  cobaya_djs.FastMCMC:
    max_samples: 20
    seed: 1
output: simulated
