kind: cmb
title: Planck 2018's foreground-marginalised band powers
reader: plik_lite
folder: planck_2018_pliklite_native
install: {cobaya: planck_2018_highl_plik.TTTEEE_lite_native}
files:
  bands:
    path: cl_cmb_plik_v22.dat
    sha256: dac0d9d493213e77c940a10a968cf0da3c5730bae60e1356c4cd8bcff96377ff
  band_starts:
    path: blmin.dat
    sha256: 325b351cbf8f694556bb13e98f285344e8d66811bb8eef18bcdcf1626518719d
  band_ends:
    path: blmax.dat
    sha256: c28ade0fa5270c7e87ba07bdcb68aef8783b132b352bfaa36c04d17694ab4014
  band_weights:
    path: bweight.dat
    sha256: 8afcbd8bad769e2de96bacd80177e6543f96b2b406e6c2da1fd0d26718c9e415
  covariance:
    path: c_matrix_plik_v22.dat
    sha256: ad90378c50bd67841764179c90ae6711fa4317c649966ab2b0712143b31e0a32
measures: [Planck]
same_as:
  planck_2018_highl_plik.TTTEEE_lite_native:
  planck_2018_highl_plik.TT_lite_native: {spectra: TT}
nuisances:
  A_planck:
    powers: {TT: -2, TE: -2, EE: -2}
    optional: true
    prior: {dist: norm, loc: 1, scale: 0.0025}
chi2: 584.923
bibtex: |
  @article{Aghanim:2019ame,
      author = "Aghanim, N. and others",
      collaboration = "Planck",
      title = "{Planck 2018 results. V. CMB power spectra and likelihoods}",
      year = "2019",
      eprint = "1907.12875",
      archivePrefix = "arXiv"
  }
