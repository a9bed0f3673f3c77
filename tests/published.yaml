# Means and errors to which the standard runs are compared.
lcdm_planck:  # Planck 2018 VI (arXiv:1807.06209), TT,TE,EE+lowE
  ombh2: [0.02236, 0.00015]
  omch2: [0.1202, 0.0014]
  theta_MC_100: [1.04090, 0.00031]
  tau: [0.0544, 0.0076]
  logA: [3.045, 0.016]
  ns: [0.9649, 0.0044]
  H0: [67.27, 0.60]
pact_gaussian:  # ACT DR6 (arXiv:2503.14452), P-ACT
  ombh2: [0.02250, 0.00011]
  ns: [0.9709, 0.0038]
  H0: [67.62, 0.50]
joint_planck:  # DESI DR2 (arXiv:2503.14738), with the CMB and Union3
  w: [-0.667, 0.088]
  wa: [-1.09, 0.29]
  omegam: [0.3275, 0.0086]
  H0: [65.91, 0.84]
