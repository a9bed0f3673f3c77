kind: supernovae
title: Pantheon+ with the Cepheid distances of SH0ES
reader: table
folder: sn_data
install: {cobaya: sn.pantheonplusshoes, shared: true}
files:
  table:
    path: PantheonPlus/Pantheon+SH0ES.dat
    sha256: 1cb0fc379ef066afdc2ffd1857681cc478024570d8a3eba284fb645775198cf8
  covariance:
    path: PantheonPlus/Pantheon+SH0ES_STAT+SYS.cov
    sha256: abf806d966485e64afdb359c87bffc0ecc00d05eff0a31ced66f247385df0fdc
# The supernovae in Cepheid hosts stay at any redshift. The matrix has the Cepheids' errors.
options: {z_min: 0.01, calibrators: true}
measures: [the nearby supernovae, SH0ES]
if_counted_twice: "`supernovae: pantheonplus` is the same sample without SH0ES."
same_as:
  sn.pantheonplusshoes:
chi2: 1495.935
bibtex: |
  @article{Brout:2022vxf,
      author = "Brout, Dillon and others",
      title = "{The Pantheon+ Analysis: Cosmological Constraints}",
      eprint = "2202.04077",
      archivePrefix = "arXiv",
      primaryClass = "astro-ph.CO",
      doi = "10.3847/1538-4357/ac8e04",
      journal = "Astrophys. J.",
      volume = "938",
      number = "2",
      pages = "110",
      year = "2022"
  }
  @misc{arXiv:2112.04510,
      note = "The Cepheid distances of SH0ES (Riess et al. 2022)",
      eprint = "2112.04510",
      archivePrefix = "arXiv"
  }
