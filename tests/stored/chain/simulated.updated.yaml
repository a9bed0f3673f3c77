theory:
  cobaya_djs.Emulator:
    extra_args: null
    weights: null
    path: null
    renames:
      omegabh2: ombh2
      omegach2: omch2
      omegal: omega_de
    speed: 10000
    stop_at_error: false
    version: 0.1.0+hef8b838f3f2adfc4
    input_params:
    - ombh2
    - omch2
    - H0
    - w
    - tau
    - As
    - ns
    output_params: []
likelihood:
  cobaya_djs.JensenShannon:
    weighting: power
    scale: calibrated
    data: simulated
    spectra: null
    lmin: 30
    lmax: null
    type: CMB
    speed: 20000
    stop_at_error: false
    version: 0.1.0+hae329c091864c5b8
    input_params: []
    output_params:
    - djs
  cobaya_djs.LinearResponse:
    supernovae: simulated
    supernovae_covariance: null
    supernovae_systematics: null
    bao: null
    bao_covariance: null
    bao_rs_fid: 1
    hubble: null
    hubble_covariance: null
    free_form: true
    weights:
    - 1.0
    - 0.02
    modes: 8
    keep_last_scattering: null
    type: distances
    speed: 10000
    stop_at_error: false
    version: 0.1.0+hdaeb30e06dcf8056
    input_params:
    - H0
    output_params: []
params:
  ombh2:
    value: 0.022383
    renames:
    - omegabh2
  omch2:
    prior:
    - 0.1
    - 0.14
    ref: 0.12
    proposal: 0.0003
    renames:
    - omegach2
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
  tau:
    value: 0.0543
  As:
    value: 2.1e-09
  ns:
    value: 0.966
  djs:
    derived: true
    latex: \mathcal{D}_\mathrm{JS}
  chi2__CMB:
    latex: \chi^2_\mathrm{CMB}
    derived: true
  chi2__distances:
    latex: \chi^2_\mathrm{distances}
    derived: true
sampler:
  cobaya_djs.FastMCMC:
    output_every: 5s
    learn_every: 100d
    sampler_type: mcmc
    supports_periodic_params: true
    burn_in: 0
    max_tries: 40d
    covmat: null
    covmat_params: null
    proposal_scale: 2.4
    temperature: 1
    learn_proposal: true
    learn_proposal_Rminus1_max: 2.0
    learn_proposal_Rminus1_max_early: 30.0
    learn_proposal_Rminus1_min: 0.0
    max_samples: 20
    Rminus1_stop: 0.01
    Rminus1_cl_stop: 0.2
    Rminus1_cl_level: 0.95
    Rminus1_single_split: 4
    measure_speeds: true
    oversample_power: 0.4
    oversample_thin: true
    drag: false
    blocking:
    - - 1
      - - omch2
        - H0
        - w
    callback_function: null
    callback_every: null
    seed: 1
    check_every: null
    oversample: null
    drag_limits: null
    fallback_covmat_scale: 4
    version: 3.6.2
output: simulated
version: 3.6.2
