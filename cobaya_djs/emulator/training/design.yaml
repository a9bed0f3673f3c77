# What `cobaya-djs train` fits. A trained file carries this description in its header.

# CAMB's settings.
settings:
  dark_energy_model: ppf
  lens_potential_accuracy: 1
  lmax: 2600
  num_massive_neutrinos: 1
  nnu: 3.044
# CAMB's parameters that may vary. All others keep their defaults.
inputs: [ombh2, omch2, tau, As, ns, mnu, w, wa, wde_w_array, H0, thetastar, cosmomc_theta]
# The range of each, with logA = ln(1e10 As). A table of w(a) is bounded by its growth instead.
box:
  ombh2: [0.0195, 0.0255]
  omch2: [0.09, 0.15]
  tau: [0.01, 0.13]
  logA: [2.8, 3.3]
  ns: [0.88, 1.05]
  mnu: [0.0, 0.4]
  w: [-3.0, 1.0]
  wa: [-3.0, 2.0]
  H0: [40.0, 100.0]
# One fit each, tried in turn: name, range of 100 theta_*, most dark energy at last scattering.
zones:
  - [core, 1.029, 1.053, 0.02]
  - [wide, 0.85, 1.25, 0.02]
  - [early, 0.9, 1.25, 0.55]
outputs: [tt, te, ee, pp, sigma8]
multipoles:
  lmax: 2600
  # Below it networks give the spectra, and from it on splines do.
  split: 30
  # The potential is a spline through this many multipoles, even in ln L before rounding.
  lensing_nodes: 72
  # Outside the core, multipoles are scaled by 100 theta_* over this, from `split` + `fade` on.
  pivot_theta: 1.041
  fade: 50
# What the fits are functions of, by their names in features.py and in the order of their columns.
features: [
  one, ln_ombh2, ln_omch2, ln_theta, tau, logA, ns, mnu, ln_h, early_fraction, middle_fraction,
  ln_tau, ln_reionisation_angle, ln_growth, growth_moment_0, growth_moment_1, growth_moment_2,
  growth_moment_3, growth_moment_4, growth_moment_5, growth_moment_6]
# The same for the fit of z_star and z_drag, by their names in cosmology/acoustics.py.
recombination: [one, ln_ombh2, ln_rate, rate_slope]
