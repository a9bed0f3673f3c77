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
    version: 0.1.0+h0643ab3007ff2fee UEsDBC0AAAAIAAAAIQDE0smW//////////8KABQAaGVhZGVyLm5weQEAEADsDgAAAAAAAF0DAAAAAAAApVddixpBEJy85leILybgHeruOrtHXhJCnpIQQu4hHId4fuQk6squuUs4/BX5w5mFKizb0QQiNK5jT3d1dfdM7++P1x8+fX3mHtxTZzqrJ1XnqtV5dV0Mkk631ZmX1bYar0dlNZ01/7wbL+tZWK/vx5tZ+P3iZbe1a/3H5/mTc64dZBzkLkgZ5EeQLdavgrSCUG8C3RX0VacN6crvRZB1kI3Yrc2+myC3Zl+zZwaZGv2B0S2hb20yronEY/3U8LGFEO+3CE5y8BY+38P+FjY+43eD90uQCjGvhTf6iGGeQ2cpuBTr9yAjcDmD/RH0S2Amfpu/fpAkSC9icwW/PyN7rH7j6zXimSC+Snj+FeQN8JSII4blMpLHJeJaYx9jLYVjxrYQrkbi/xQm9Z9H/J7ioAAHFN23Er6ZB5sPrtVu3zcbrGutqc+h8bkzfh/BxQJ77128r9rQmyPmO3wn+J7jeY5csHbn4C11x/38CL9bt+/ROuKbvcKcPuB7afQugKEApkuJuy/fBTA2zxmwZdjD34qTdaP9EDt3buCDfgeQBHmg3yF8e/yXYj2XtQGeiYN2+xKDx54CNlKxXQgPQ0juDutVsQ6xX3nKZX8itvl/ZuwlYs+LPnn1gp/8eODMoG+xFcKdxx6bxwxrGUQ5pT2eEz381wMuzUNf8kOf9EUOYvbIXx+2GVOKPbRfuH2/EG8sXvJBjGo7NzbJYwYdvZPO1SPz48UnMabGFzmJ1SLzQf/kkbzQnhc94o7VN3W8YCNu7VPWKvXYP4WL1yP9JuZZa5G5YX5ivcI6pM1C7A1kjf3Rc/veUQ5j9cgYyL83a7avT9U3a5Z4NI/eHcbLusqMPVuP7F09B1gXuayzHpi7f6nH1B32mp4HzAV5ImZyc+58zMWO9jHtMwb1GbPJ/uYe9g7z
      ojGTV55b9HmqJtWv3hFc64sP4j1Vk+xh7UXvjuuddcma+tsZyTyRS3v38M5kLs/VEDHRvp679jwn1+dqXM+TVGx5WWMPMIe37nh2b2YKzoDNzMdZxN7xF4KdeNQ/7/DCHZ7lesco5zqzeNgjZtrUu51+2QtZxJ7Fp2dqJqL3sc6mrO+Go507nhmbma6Zh5q5mLNubC637wacn+w7GN8FabMC/3zXsu84DZ4/UEsBAi0DLQAAAAgAAAAhAMTSyZZdAwAA7A4AAAoAAAAAAAAAAAAAAIABAAAAAGhlYWRlci5ucHlQSwUGAAAAAAEAAQA4AAAAmQMAAAAA
    input_params: [As, ns, ombh2, omch2, tau, mnu, cosmomc_theta]
    output_params: [omegam, sigma8, rdrag, H0]
likelihood:
  cobaya_djs.JensenShannon:
    weighting: robust
    scale: calibrated
    templates: null
    data: p_act
    spectra: null
    lmin: 30
    lmax: null
    calibration: null
    type: CMB
    speed: 20000
    stop_at_error: false
    version: 0.1.0+hdbb9c66c2cbf7f61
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
output: pact_robust
version: 3.6.2
