# The options are those of planck_2018_lensing.native. Evaluations per second:
speed: 50000
