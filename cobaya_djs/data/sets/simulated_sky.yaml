kind: cmb
name: simulated
title: a simulated sky at Planck's best fit, with Planck-like bands and noise
reader: simulation
options: {seed: 0}
measures: [simulated]
nuisances:
  A_planck:
    powers: {TT: -2, TE: -2, EE: -2}
    optional: true
    prior: {dist: norm, loc: 1, scale: 0.0025}
chi2: 608.348
