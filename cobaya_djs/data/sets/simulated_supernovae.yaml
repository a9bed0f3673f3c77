kind: supernovae
name: simulated
title: 50 simulated supernova distances at Planck's best fit
reader: simulation
options: {seed: 2003}
measures: []
chi2: 43.647
