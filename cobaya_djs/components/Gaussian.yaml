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
