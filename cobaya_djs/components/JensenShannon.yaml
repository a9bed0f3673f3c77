# power: the paper's modal fraction. modes: the weighting that loses no precision.
# robust: 2% wider than the Gaussian, and sets aside bands that are several sigma off.
# Or a module of your own that defines STATISTIC.
weighting: power
# calibrated: contours with the right coverage. A number N: -ln L = N D_JS, as published.
scale: calibrated
# For `power`: inputs of the theory, beyond LCDM and w(a), to which the likelihood must respond.
# Each is a name or [name, low, high]. By default, those that the run varies.
templates:
params:
  djs:
    derived: true
    latex: \mathcal{D}_\mathrm{JS}
# plik_lite, act_dr6, p_act, pla (the Planck archive's unbinned spectra), pla_binned, simulated,
# the path of a description (.yaml, ours or candl's), of a SACC file or of one table,
# or {TT: path, TE: path, EE: path, covariance: path, windows: {TT: path, ...}}.
data: plik_lite
# Any of TT, TE and EE. By default, all that the data have.
spectra:
# The range in which a band's centre must lie. Below l = 30 band powers are not Gaussian.
lmin: 30
lmax:
# The parameter by whose square the model is divided, or false. By default the nuisances of the
# set's description (for Planck, A_planck if the run has it), and none for your own tables.
calibration:
type: CMB
# Evaluations per second.
speed: 20000
