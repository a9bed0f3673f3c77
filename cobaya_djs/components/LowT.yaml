# The options are those of planck_2018_lowl.TT. Evaluations per second:
speed: 40000
