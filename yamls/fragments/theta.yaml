# Sample the acoustic scale, and derive H0.
theta_MC_100:
  prior: {min: 1.032, max: 1.05}
  ref: {dist: norm, loc: 1.0409, scale: 0.0003}
  proposal: 0.0002
  drop: true
  latex: 100\theta_\mathrm{MC}
cosmomc_theta:
  value: "lambda theta_MC_100: theta_MC_100 / 100"
  derived: false
H0:
  min: 40  # `theta_H0_range` makes this cut; here it tells GetDist
  max: 100
  latex: H_0
