# Flat LCDM for distances alone. The prior on ombh2 is from BBN (Schoneberg, arXiv:2401.15054).
ombh2:
  prior: {dist: norm, loc: 0.02218, scale: 0.00055}
  ref: {dist: norm, loc: 0.02218, scale: 0.0003}
  proposal: 0.0003
  latex: \Omega_\mathrm{b} h^2
omch2:
  prior: {min: 0.001, max: 0.99}
  ref: {dist: norm, loc: 0.117, scale: 0.002}
  proposal: 0.002
  latex: \Omega_\mathrm{c} h^2
H0:
  prior: {min: 20, max: 100}
  ref: {dist: norm, loc: 68, scale: 0.3}
  proposal: 0.3
  latex: H_0
mnu: 0.06
omegam:
  latex: \Omega_\mathrm{m}
rdrag:
  latex: r_\mathrm{drag}\,[\mathrm{Mpc}]
