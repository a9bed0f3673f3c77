# The reference settings, for `camb:` and `cobaya_djs.Emulator:` alike.
extra_args:
  dark_energy_model: ppf  # lets w(a) cross -1
  lens_potential_accuracy: 1
  lmax: 2600
  num_massive_neutrinos: 1
  nnu: 3.044
  theta_H0_range: [40, 100]  # the prior on H0
