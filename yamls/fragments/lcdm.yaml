# Flat LCDM but for its acoustic scale: add `theta` or `hubble`. The priors span the emulator's domain.
ombh2:
  prior: {min: 0.0195, max: 0.0255}
  ref: {dist: norm, loc: 0.02237, scale: 0.0001}
  proposal: 0.0001
  latex: \Omega_\mathrm{b} h^2
omch2:
  prior: {min: 0.09, max: 0.15}
  ref: {dist: norm, loc: 0.12, scale: 0.001}
  proposal: 0.0005
  latex: \Omega_\mathrm{c} h^2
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
As:
  value: "lambda logA: 1e-10 * np.exp(logA)"
  derived: false
ns:
  prior: {min: 0.88, max: 1.05}
  ref: {dist: norm, loc: 0.965, scale: 0.003}
  proposal: 0.002
  latex: n_\mathrm{s}
mnu: 0.06
omegam:
  latex: \Omega_\mathrm{m}
sigma8:
  latex: \sigma_8
rdrag:
  latex: r_\mathrm{drag}\,[\mathrm{Mpc}]
