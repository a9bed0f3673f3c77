kind: cmb
title: the Planck Legacy Archive's unbinned spectra, third release
reader: tables
folder: planck_2018_pla_spectra
install:
  mirrors:
    - https://irsa.ipac.caltech.edu/data/Planck/release_3/ancillary-data/cosmoparams/
    - https://pla.esac.esa.int/pla/aio/product-action?COSMOLOGY.FILE_ID=
files:
  TT:
    path: COM_PowerSpect_CMB-TT-full_R3.01.txt
    sha256: ccf3113604020536f6f13ccf51680a7316ad0f32da558eee7f625e613bdd5522
  TE:
    path: COM_PowerSpect_CMB-TE-full_R3.01.txt
    sha256: 8b2c97d8865ebfdfb2b23c3e6883a39820734b804ba6e353533657b3a2f71425
  EE:
    path: COM_PowerSpect_CMB-EE-full_R3.01.txt
    sha256: c865c56fe215e17e45eeed1069ddcd7d13365735f439fd63cc9c9325db97d67f
file_patterns: ["*COM_PowerSpect*"]
measures: [Planck]
nuisances:
  A_planck:
    powers: {TT: -2, TE: -2, EE: -2}
    optional: true
    prior: {dist: norm, loc: 1, scale: 0.0025}
chi2: 6639.993
bibtex: |
  @article{Aghanim:2019ame,
      author = "Aghanim, N. and others",
      collaboration = "Planck",
      title = "{Planck 2018 results. V. CMB power spectra and likelihoods}",
      year = "2019",
      eprint = "1907.12875",
      archivePrefix = "arXiv"
  }
