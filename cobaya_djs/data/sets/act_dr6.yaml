kind: cmb
title: ACT DR6's foreground-marginalised band powers
reader: sacc
options: {lmin: 600, lmax: 6500}  # the bands of ACT's own likelihood
folder: ACTDR6CMBonly
install:
  archive: https://lambda.gsfc.nasa.gov/data/act/pspipe/sacc_files//dr6_data_cmbonly.tar.gz
files:
  path: v1.0/dr6_data_cmbonly.fits
marks: ["9147e0e750ed7346", "f297cf68f8ac72be", "f7b100a1fdf4ce9b"]  # from `sacc_files.marks_of`
measures: [ACT]
beside:  # Planck saw ACT's sky too, and ACT cuts it here (arXiv:2503.14452)
  Planck: {TT: 1000, TE: 600, EE: 600}
nuisances:
  A_act:
    powers: {TT: -2, TE: -2, EE: -2}
    prior: {dist: norm, loc: 1, scale: 0.003}
    ref: {dist: norm, loc: 1, scale: 0.002}
    proposal: 0.0005
    latex: A_\mathrm{ACT}
  P_act:
    powers: {TE: -1, EE: -2}
    prior: {min: 0.9, max: 1.1}
    ref: {dist: norm, loc: 1, scale: 0.002}
    proposal: 0.001
    latex: p_\mathrm{ACT}
chi2: 163.158
bibtex: |
  @article{ACT:2025fju,
      author = "Louis, Thibaut and others",
      collaboration = "ACT",
      title = "{The Atacama Cosmology Telescope: DR6 Power Spectra, Likelihoods and $\Lambda$CDM Parameters}",
      year = "2025",
      eprint = "2503.14452",
      archivePrefix = "arXiv"
  }
