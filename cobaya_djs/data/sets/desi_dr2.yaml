kind: bao
title: DESI DR2
reader: table
folder: bao_data
install: {cobaya: bao.desi_dr2, shared: true}
files:
  table:
    path: desi_bao_dr2/desi_gaussian_bao_ALL_GCcomb_mean.txt
    sha256: 9ac154ab583ce759c0f7eef3c978c7c70a6ead2d18774caceadf1a350a640585
  covariance:
    path: desi_bao_dr2/desi_gaussian_bao_ALL_GCcomb_cov.txt
    sha256: 252a143274c8a07c78694c119617d36594f6d7965d00319ca611c6ffb886e509
options:
  tracers: {BGS: 0.295, LRG1: 0.51, LRG2: 0.706, LRG3+ELG1: 0.934, ELG2: 1.321, QSO: 1.484, Lya: 2.33}
file_patterns: ["desi_dr2.*"]
measures: [DESI]
same_as:
  bao.desi_dr2:
  bao.desi_dr2.desi_bao_all:
chi2: 31.586
bibtex: |
  @article{DESI:2025zpo,
      author = "Abdul Karim, M. and others",
      collaboration = "DESI",
      title = "{DESI DR2 Results I: Baryon Acoustic Oscillations from the Lyman Alpha Forest}",
      eprint = "2503.14739",
      archivePrefix = "arXiv",
      primaryClass = "astro-ph.CO",
      month = "3",
      year = "2025"
  }
  @article{DESI:2025zgx,
      author = "Abdul Karim, M. and others",
      collaboration = "DESI",
      title = "{DESI DR2 Results II: Measurements of Baryon Acoustic Oscillations and Cosmological Constraints}",
      eprint = "2503.14738",
      archivePrefix = "arXiv",
      primaryClass = "astro-ph.CO",
      month = "3",
      year = "2025"
  }
