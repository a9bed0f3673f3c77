# For `cobaya_djs.FastMCMC:` and Cobaya's own `mcmc:` alike.
Rminus1_stop: 0.005  # a margin, so that R-1 < 0.01 however the chain is later split
learn_every: 100d
output_every: 5s
# With the emulator no parameter is slow. With CAMB, remove these two lines.
measure_speeds: false
oversample_power: 0
