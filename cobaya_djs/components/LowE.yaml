# simall: planck_2018_lowl.EE. sroll2: planck_2018_lowl.EE_sroll2.
table: simall
type: CMB
aliases: [lowE]
# Evaluations per second.
speed: 50000
