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
    version: 0.1.0+h0643ab3007ff2fee UEsDBC0AAAAIAAAAIQCT9BHW//////////8KABQAaGVhZGVyLm5weQEAEADsDgAAAAAAAFgDAAAAAAAApVddaxNBFB1f/RWhL1GIJfuR3WzxRRGfVETsgxQJaT5sMc2W3dgqpb+if9gZOIc9uZksgoHL7E7u3HM/zp2Zffp0/vHzt2fuzj0Ml6t20QzPBsPX51WaDUeD4bpuds18O6ub5Sr8836+aVd+vr2a3678+4uXo8Hj4D9+zx+ccyde5l4uvdRefnnZYf7My8AL9RbQvYG+6pxARvJ+7WXr5VbstmbdhZfvZl1Ys4IsjX5qdGvoW5uMayHxWJwWGDsI/f0R8ZM5eAfMD7C/g40veA/+fvXSIOat5I0YMZ/X0NmIX+rrTy8z5HIF+zPo1/CZ/tv6JV4yL+OIzRvg/o6ssfoB6w3iWSC+RvL8x8tb+FMjjpgvp5E6bhDXFusYay05ZmzXkquZ4B/zSfGnEdxjOaiQA4quu5F8sw62HpxrXdc3t5hXrilmYTAfDe49cnGNtVcu3lcn0Fsj5kuMGcY1nteoBbm7Rt5yd9jP98Ddua5H2wg2e4U1vcO4MXqvgD3GGHgxAXYFmUIqzAe9Emv4X2H8JG+0H2L7zgXsnIoPlDHyw2fWpRLMXPLJd/pBu4nYKKUGKWwVIpynzfKIzbHkaSzrmSNi8rkUnRJ6tJmJTeJWrtszpoJFm1OpQxbxT+PKTLzMXy6+JIKh/cm9YiyxMraJxFbhPRPMidvnhfpWYV0JPY1L61AKFvMb803rkbh9ntrYGEuwp+dRHxfpQ+r2a6E9wDwTv4+H9HMio+Ux7SbusC6Wh5nruMA1rAl95rzyqo+DzH1uMCjaT+R9rNbkPmuaGjul4LKW9L+Ph1qjAiNzWYhf7J/0iD1K5rrzJnVdj1Vim/UujD3L7UrWKwb9I1+YQ+b6X/hI7k5lZE7JJ+YvgQ7HGCepyzxpr0wEV/0l12M2WSPyj7Fx/6ZN7q25PDOW
      GC/5PznHPknENvuPNTi2LzIe8pZx0V9ynrmj3318JM8ngqF8Ym20t/v2Mt272ZOZ+Ma8cQ/OeuzlZh33Au3Hyu33IPlo7+zhLsG7X7jr8Q5iz/bY3YKc1L63/jF2PU+JrzYr2NQ6klvKe+We7kcxm+Sbnp967hVuvydyWcfz5NEd3hnDnS7ch8K9mHfd2L3cfhvw/mS/wfgtSJsN6sBvLfuNE/z5C1BLAQItAy0AAAAIAAAAIQCT9BHWWAMAAOwOAAAKAAAAAAAAAAAAAACAAQAAAABoZWFkZXIubnB5UEsFBgAAAAABAAEAOAAAAJQDAAAAAA==
    input_params: [As, ns, ombh2, omch2, tau, mnu, cosmomc_theta]
    output_params: [omegam, sigma8, rdrag, H0]
likelihood:
  cobaya_djs.JensenShannon:
    weighting: power
    scale: calibrated
    templates: []
    data: p_act
    spectra: null
    lmin: 30
    lmax: null
    calibration: null
    type: CMB
    speed: 20000
    stop_at_error: false
    version: 0.1.0+h880e8228ea75fc7f.c12c9b
    input_params: [A_planck, A_act, P_act]
    output_params: [djs]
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
  djs: {derived: true, latex: '\mathcal{D}_\mathrm{JS}'}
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
output: pact_djs
version: 3.6.2
