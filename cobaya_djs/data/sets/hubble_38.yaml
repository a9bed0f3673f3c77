kind: hubble
title: 38 measurements of H(z)
reader: table
files:
  table:
    path: hubble_38.txt
    sha256: ded2c1ddaad216d220088bb801d07f162833992098f65edfbe45e30d0c58f831
options:
  correlated:  # BOSS DR12 (Alam et al. 2017)
    z: [0.38, 0.51, 0.61]
    covariance: [[3.65, 1.78, 0.93], [1.78, 3.65, 2.2], [0.93, 2.2, 4.45]]
file_patterns: ["hubble_38.*"]
measures: [BOSS galaxies, WiggleZ, BOSS Lyman-alpha]
if_counted_twice: "`hubble: chronometers_30` is hubble_38 without its BAO rows."
chi2: 26.719
bibtex: |
  @misc{Farooq:2017,
      author = "Farooq and Madiyar and Crandall and Ratra",
      year = "2017",
      eprint = "1607.03537",
      archivePrefix = "arXiv"
  }
