kind: supernovae
title: Union3
reader: table
folder: sn_data
install: {cobaya: sn.union3, shared: true}
files:
  table:
    path: Union3/lcparam_full.txt
    sha256: a840fe71c606bda11b869dbfcacc21c0199a5dc393f3790d10a7b58de97deae7
  covariance:
    path: Union3/mag_covmat.txt
    sha256: 64c79abd24bf5154bc1e38ad0c031e31dd6247cdcc5ca930829698169809a146
file_patterns: ["*union3*.fit*", "*union3*.fts", "*union3*.npy"]
measures: [the nearby supernovae]
same_as:
  sn.union3:
chi2: 26.298
bibtex: |
  @article{Rubin:2023ovl,
      author = "Rubin, David and others",
      title = "{Union Through UNITY: Cosmology with 2,000 SNe Using a Unified Bayesian Framework}",
      eprint = "2311.12098",
      archivePrefix = "arXiv",
      primaryClass = "astro-ph.CO",
      month = "11",
      year = "2023"
  }
