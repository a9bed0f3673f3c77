# Burn-in removed.
theory:
  cobaya_djs.Emulator:
    extra_args:
      dark_energy_model: ppf
      lmax: 9000
      kmax: 10
      k_per_logint: 130
      lens_potential_accuracy: 8
      lAccuracyBoost: 1.2
      min_l_logl_sampling: 6000
      DoLateRadTruncation: false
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
    version: 0.1.0+h0643ab3007ff2fee UEsDBC0AAAAIAAAAIQCurLCb//////////8KABQAaGVhZGVyLm5weQEAEADkDgAAAAAAAF4DAAAAAAAApZdfa1NBEMXXVz9F6EsUasmfm3uT4osiPqmI2AcpJaRpYotpUpLYKqWfwi/sXjg/crLdWwQLw2a3szNnZs7s7v3z6eTj52/Pwm24b1/MNtN1+7jVfn0y6nXbh632fLXerifL8Wp9Mav/836y2Mzi+uZycjOL8xcvD1sPrf/4e34fQjiIMolyHmUV5WeUrdaPo7SioDeV7rX0XedAcmjzqyjLKDdmd5PsO41yluyr98wkF4l+L9FdST+1SVxTiyf1s5GPrQS83zM4ycE7+fwg+1vZ+KJ5jfdrlLViXlre8JHDPJfOwnA51h9RxsrlTPbH0l8JM/jT+nWj9KN0Mjav5fdXZk+qX/t6o3imim9tef4d5a3wrBRHDstRpo4LxbXUPmJdWY6J7cpyNTb/TZjc/zDjtykHI+UA8X3Xlm/qkNaDtU3Y9c2N1p1r7rNMfD4kfu+UiyvtvQz5vjqQ3lwxn2vsa5zr91y1gLtz5a0Ij/v5Tn63Ydejm4xveoWa3mpcJHqvhKGSwIueYh9ovTTcXc1LzcsEI5zxXsidOafycaQRv/TJQGNX6yOtjTQvTfqGAZtds1nZnJiGyf6OxVhm7HVUE/Ixkv5Ae8AHf0aWq8Jiwm4/ib0yDJ3MvGP2KstVinNk+EbCVhjOftj1VWk2scP5QLzgK7S3tBHc6IErh8nr15UMLOcDrRUWA+dmDhv5LCwuz13X4nds9ZrfQ008JLahRnDjsxd2ZzTSxB3irSxO8k4twI99/BWSHB+Jk/3YpeY9s49v74ccF8ukLsRE76c92FTvKuznsDB74PUYybnHmuMieaYmfkd4Tzo/mvhIL7GfsxB+08/ECaea+Oj5BovXBjs9y2vt71/4iO7AfnteibVIdJ/iIvXohx3n6PO+4SQnxJTjovern3dF2D+LyQO5
      of5NXAQDduDMMOz3B/ia4uZ/HbMNBu4FegkblclTnISLYPKRHofj6T2Qcoj8+d1LzT2vPfPbZIteIfdgrMJ+v/k9Vvs5C4/f6vUbgjdf/cbj7ZHe67wp4NWR2YarcAB+gBO99Bxwm4XZhA9+9lJPrwE2q4xNckxv0D/ODXhPbegf+F7n6iE8fivWb7n6LVS/h3nj5t7j6TcBb6f024tvQGyuVQe+sdJvmxrPX1BLAQItAy0AAAAIAAAAIQCurLCbXgMAAOQOAAAKAAAAAAAAAAAAAACAAQAAAABoZWFkZXIubnB5UEsFBgAAAAABAAEAOAAAAJoDAAAAAA==
    input_params: [As, ns, ombh2, omch2, tau, mnu, cosmomc_theta]
    output_params: [omegam, sigma8, rdrag, H0]
likelihood:
  cobaya_djs.Gaussian:
    data: p_act
    spectra: null
    lmin: 30
    lmax: null
    calibration: null
    type: CMB
    speed: 20000
    stop_at_error: false
    version: 0.1.0+h4a00fb6a6b1ff21c
    input_params: [A_planck, A_act, P_act]
    output_params: []
  cobaya_djs.LowT:
    speed: 40000
    stop_at_error: false
    version: 0.1.0+h6a170bf2a40199d1
    lmin: 2
    lmax: 29
    type: CMB
    aliases: [lowT]
    input_params: [A_planck]
    output_params: []
  cobaya_djs.LowE:
    table: sroll2
    type: CMB
    aliases: [lowE]
    speed: 50000
    stop_at_error: false
    version: 0.1.0+he9d83d736a64df47
    input_params: [A_planck]
    output_params: []
params:
  ombh2:
    prior: {min: 0.0195, max: 0.0255}
    ref: {dist: norm, loc: 0.02237, scale: 0.0001}
    proposal: 0.0001
    latex: \Omega_\mathrm{b} h^2
    renames: [omegabh2]
  omch2:
    prior: {min: 0.09, max: 0.15}
    ref: {dist: norm, loc: 0.12, scale: 0.001}
    proposal: 0.0005
    latex: \Omega_\mathrm{c} h^2
    renames: [omegach2]
  tau:
    prior: {min: 0.01, max: 0.13}
    ref: {dist: norm, loc: 0.054, scale: 0.003}
    proposal: 0.003
    latex: \tau
  logA:
    prior: {min: 2.8, max: 3.3}
    ref: {dist: norm, loc: 3.044, scale: 0.003}
    proposal: 0.002
    drop: true
    latex: \ln(10^{10} A_\mathrm{s})
  As: {value: 'lambda logA: 1e-10 * np.exp(logA)', derived: false}
  ns:
    prior: {min: 0.88, max: 1.05}
    ref: {dist: norm, loc: 0.965, scale: 0.003}
    proposal: 0.002
    latex: n_\mathrm{s}
  mnu: {value: 0.06}
  omegam: {latex: '\Omega_\mathrm{m}', derived: true}
  sigma8: {latex: \sigma_8, derived: true}
  rdrag: {latex: 'r_\mathrm{drag}\,[\mathrm{Mpc}]', derived: true}
  theta_MC_100:
    prior: {min: 1.032, max: 1.05}
    ref: {dist: norm, loc: 1.0409, scale: 0.0003}
    proposal: 0.0002
    drop: true
    latex: 100\theta_\mathrm{MC}
  cosmomc_theta: {value: 'lambda theta_MC_100: theta_MC_100 / 100', derived: false}
  H0: {min: 40, max: 100, latex: H_0, derived: true}
  A_planck: {value: 'lambda A_act: A_act', derived: false}
  A_act:
    prior: {dist: norm, loc: 1, scale: 0.003}
    ref: {dist: norm, loc: 1, scale: 0.002}
    proposal: 0.0005
    latex: A_\mathrm{ACT}
  P_act:
    prior: {min: 0.9, max: 1.1}
    ref: {dist: norm, loc: 1, scale: 0.002}
    proposal: 0.001
    latex: p_\mathrm{ACT}
  chi2__CMB: {latex: '\chi^2_\mathrm{CMB}', derived: true}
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
      - [ombh2, omch2, tau, theta_MC_100]
    - - 1
      - [logA, ns]
    - - 1
      - [A_act]
    - - 1
      - [P_act]
    callback_function: null
    callback_every: null
    seed: 2018
    check_every: null
    oversample: null
    drag_limits: null
    fallback_covmat_scale: 4
    version: 3.6.2
output: pact_gaussian
version: 3.6.2
