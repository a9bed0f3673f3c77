# Planck's absolute calibration, as in Cobaya's own Planck likelihoods.
A_planck:
  prior: {dist: norm, loc: 1, scale: 0.0025}
  ref: {dist: norm, loc: 1, scale: 0.002}
  proposal: 0.0005
  latex: y_\mathrm{cal}
