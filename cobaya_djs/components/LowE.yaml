# The options are those of planck_2018_lowl.EE. Evaluations per second:
speed: 50000
