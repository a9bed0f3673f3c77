kind: bao
title: nine isotropic BAO measurements of 2011 to 2017
reader: table
files:
  table:
    path: bao_9.txt
    sha256: 78e5d9ebeaabe42d3b7dab9964314ce05022d6bf27d5096e9896f8a96b9a6a18
options:
  correlated:  # WiggleZ (Kazin et al. 2014)
    z: [0.44, 0.6, 0.73]
    inverse: [[4.8116, -2.4651, 1.0375], [-2.4651, 3.7697, -1.5865], [1.0375, -1.5865, 3.6498]]
file_patterns: ["bao_9.*"]
measures: [6dFGS, SDSS MGS, BOSS galaxies, WiggleZ, eBOSS quasars]
chi2: 8.783
bibtex: |
  @misc{arXiv:1106.3366,
      note = "BAO of 6dFGS",
      eprint = "1106.3366",
      archivePrefix = "arXiv"
  }
  @misc{arXiv:1409.3242,
      note = "BAO of SDSS MGS",
      eprint = "1409.3242",
      archivePrefix = "arXiv"
  }
  @misc{arXiv:1312.4877,
      note = "BAO of BOSS DR11",
      eprint = "1312.4877",
      archivePrefix = "arXiv"
  }
  @misc{arXiv:1202.0090,
      note = "BAO of SDSS DR7 LRG",
      eprint = "1202.0090",
      archivePrefix = "arXiv"
  }
  @misc{arXiv:1401.0358,
      note = "BAO of WiggleZ",
      eprint = "1401.0358",
      archivePrefix = "arXiv"
  }
  @misc{arXiv:1705.06373,
      note = "BAO of eBOSS DR14 quasars",
      eprint = "1705.06373",
      archivePrefix = "arXiv"
  }
