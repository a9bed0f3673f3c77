kind: hubble
title: 30 cosmic chronometers
reader: table
files:
  table:
    path: hubble_38.txt
    sha256: ded2c1ddaad216d220088bb801d07f162833992098f65edfbe45e30d0c58f831
options: {method: CC}
measures: []
chi2: 14.902
bibtex: |
  @misc{Farooq:2017,
      author = "Farooq and Madiyar and Crandall and Ratra",
      year = "2017",
      eprint = "1607.03537",
      archivePrefix = "arXiv"
  }
