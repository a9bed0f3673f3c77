# w(a) = w + wa (1 - a) + dw(a), handed to camb or the emulator as a table. That theory needs
# the options in yamls/fragments/w_table.yaml.
# The amplitudes dw_1, dw_2, ... and their unit normal priors join the run by themselves.

# The prior on dw: -2 ln p = slope * int (dw/dx)^2 dx + curvature * int (d2w/dx2)^2 dx,
# with x = ln(1 + z). These [slope, curvature] let dw reach 0.1 to 0.4; it is 0 beyond z = 5.
weights: [1.0, 0.02]
# The number of leading modes of that prior, up to 20
modes: 8
# What dw leaves to the theory: w, wa, both or neither ([]). By default, those that the run varies.
orthogonal_to: null

# Evaluations per second
speed: 50000
