# Burn-in removed.
theory:
  cobaya_djs.Emulator:
    extra_args:
      dark_energy_model: ppf
      lens_potential_accuracy: 1
      lmax: 2600
      num_massive_neutrinos: 1
      nnu: 3.044
      theta_H0_range: [40, 100]
    correction: null
    weights: null
    path: null
    ignore_obsolete: false
    external_primordial_pk: false
    use_non_linear_ratio: false
    renames: {omegabh2: ombh2, omegach2: omch2, omegal: omega_de}
    speed: 10000
    stop_at_error: false
    version: 0.1.0+hef8b838f3f2adfc4
    input_params: [ombh2, omch2, H0, mnu, w, wa]
    output_params: [omegam, rdrag]
likelihood:
  cobaya_djs.LinearResponse:
    supernovae: pantheonplus
    supernovae_covariance: null
    supernovae_systematics: null
    bao: desi_dr2
    bao_covariance: null
    bao_rs_fid: 1
    hubble: null
    hubble_covariance: null
    bao_zmin: null
    bao_zmax: null
    bao_exclude: null
    hubble_zmin: null
    hubble_zmax: null
    hubble_exclude: null
    supernovae_zmin: null
    supernovae_zmax: null
    supernovae_exclude: null
    supernovae_offset_below: null
    use_abs_mag: false
    statistic: chi2
    free_form: false
    weights: [1.0, 0.02]
    modes: 8
    orthogonal_to: null
    keep_last_scattering: null
    type: distances
    speed: 10000
    stop_at_error: false
    version: 0.1.0+h90243b8a1ea63668
    input_params: []
    output_params: [chi2_pantheonplus, chi2_desi_dr2]
prior: {matter_era: 'lambda w, wa: 0 if w + wa < 0 and 1.2 * w + wa < 0 else -np.inf'}
params:
  ombh2:
    prior: {dist: norm, loc: 0.02218, scale: 0.00055}
    ref: {dist: norm, loc: 0.02218, scale: 0.0003}
    proposal: 0.0003
    latex: \Omega_\mathrm{b} h^2
    renames: [omegabh2]
  omch2:
    prior: {min: 0.001, max: 0.99}
    ref: {dist: norm, loc: 0.117, scale: 0.002}
    proposal: 0.002
    latex: \Omega_\mathrm{c} h^2
    renames: [omegach2]
  H0:
    prior: {min: 20, max: 100}
    ref: {dist: norm, loc: 68, scale: 0.3}
    proposal: 0.3
    latex: H_0
  mnu: {value: 0.06}
  omegam: {latex: '\Omega_\mathrm{m}', derived: true}
  rdrag: {latex: 'r_\mathrm{drag}\,[\mathrm{Mpc}]', derived: true}
  w:
    prior: {min: -3, max: 1}
    ref: {dist: norm, loc: -0.95, scale: 0.02}
    proposal: 0.02
    latex: w_0
  wa:
    prior: {min: -3, max: 2}
    ref: {dist: norm, loc: -0.2, scale: 0.05}
    proposal: 0.05
    latex: w_a
  chi2_pantheonplus: {derived: true, latex: '\chi^2_\mathrm{pantheonplus}'}
  chi2__SN: {derived: 'lambda chi2_pantheonplus: chi2_pantheonplus', latex: '\chi^2_\mathrm{SN}'}
  chi2_desi_dr2: {derived: true, latex: '\chi^2_\mathrm{desi\ dr2}'}
  chi2__BAO: {derived: 'lambda chi2_desi_dr2: chi2_desi_dr2', latex: '\chi^2_\mathrm{BAO}'}
  chi2__distances: {latex: '\chi^2_\mathrm{distances}', derived: true}
sampler:
  cobaya_djs.FastMCMC:
    output_every: 5s
    learn_every: 400d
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
    max_samples: .inf
    Rminus1_stop: 0.001
    Rminus1_cl_stop: 0.2
    Rminus1_cl_level: 0.95
    Rminus1_single_split: 4
    measure_speeds: false
    oversample_power: 0
    oversample_thin: true
    drag: false
    blocking:
    - - 1
      - [ombh2, omch2, H0, w, wa]
    callback_function: null
    callback_every: null
    seed: 2018
    check_every: null
    oversample: null
    drag_limits: null
    fallback_covmat_scale: 4
    version: 3.6.2
output: bao_sn
version: 3.6.2
