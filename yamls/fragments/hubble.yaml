# Sample H0 in place of the acoustic scale. Chains converge more slowly than with `theta`.
H0:
  prior: {min: 40, max: 100}
  ref: {dist: norm, loc: 67.3, scale: 0.3}
  proposal: 0.2
  latex: H_0
thetastar:
  latex: 100\theta_*
