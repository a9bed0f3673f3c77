# As for camb. Allowed: the settings that the emulator was trained with (also its defaults),
# `theta_H0_range`, `use_tabulated_w` with `wde_a_array`, and fixed values of its parameters.
extra_args:
# A file made by `cobaya-djs train`, in place of the shipped weights.
weights:
# As for camb, but only null or `global`: a modified CAMB cannot be emulated. If the packages
# folder holds a CAMB, `global` says that it is not the one that you mean.
path:
# Other names of parameters, as in camb.
renames:
  omegabh2: ombh2
  omegach2: omch2
  omegal: omega_de
# Evaluations per second.
speed: 10000
