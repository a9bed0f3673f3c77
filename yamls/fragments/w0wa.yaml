# w(a) = w + wa (1 - a), with DESI's priors. Use it with the prior `matter_era`.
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
