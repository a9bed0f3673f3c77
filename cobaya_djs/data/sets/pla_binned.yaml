kind: cmb
title: the Planck Legacy Archive's binned spectra, third release
reader: tables
folder: planck_2018_pla_spectra
install:
  mirrors:
    - https://irsa.ipac.caltech.edu/data/Planck/release_3/ancillary-data/cosmoparams/
    - https://pla.esac.esa.int/pla/aio/product-action?COSMOLOGY.FILE_ID=
files:
  TT:
    path: COM_PowerSpect_CMB-TT-binned_R3.01.txt
    sha256: ed2b8b51b033e668e661f6cf4eb7705f15bcaf358189dfc4a4481cc7020130cd
  TE:
    path: COM_PowerSpect_CMB-TE-binned_R3.02.txt
    sha256: 191a588f9000885e931739ddb4f88717c29f79a45abd337837dac8032aed0137
  EE:
    path: COM_PowerSpect_CMB-EE-binned_R3.02.txt
    sha256: bd30fc1121c0d1c2e1a6ac997b30ac14ea1fdd42bc91ecc40d594c00463ffdb2
measures: [Planck]
nuisances:
  A_planck:
    powers: {TT: -2, TE: -2, EE: -2}
    optional: true
    prior: {dist: norm, loc: 1, scale: 0.0025}
chi2: 201.079
bibtex: |
  @article{Aghanim:2019ame,
      author = "Aghanim, N. and others",
      collaboration = "Planck",
      title = "{Planck 2018 results. V. CMB power spectra and likelihoods}",
      year = "2019",
      eprint = "1907.12875",
      archivePrefix = "arXiv"
  }
