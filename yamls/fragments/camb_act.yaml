# ACT's settings (arXiv:2503.14452), for `camb:` and `cobaya_djs.Emulator:` alike. The emulator's
# correction `act` is for just these, so that other values cost calls of CAMB at start-up.
extra_args:
  dark_energy_model: ppf  # lets w(a) cross -1
  lmax: 9000
  kmax: 10
  k_per_logint: 130
  lens_potential_accuracy: 8
  lAccuracyBoost: 1.2
  min_l_logl_sampling: 6000
  DoLateRadTruncation: false
  num_massive_neutrinos: 1
  nnu: 3.044
  theta_H0_range: [40, 100]  # the prior on H0
