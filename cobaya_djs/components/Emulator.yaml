# As for camb. Unless you say otherwise, `dark_energy_model` is ppf.
extra_args:
# What the run adds to the emulator is learned from CAMB at start-up, and kept in your cache.
# Give a file made by `cobaya-djs train RUN.yaml` to use that instead, or false to learn nothing
# and call CAMB wherever the emulator falls short.
correction:
# A file made by `cobaya-djs train`, in place of the shipped weights.
weights:
# As for camb: the folder of a CAMB of your own, or `global`.
path:
ignore_obsolete: false
# As for camb, but only false.
external_primordial_pk: false
use_non_linear_ratio: false
# Other names of parameters, as in camb.
renames:
  omegabh2: ombh2
  omegach2: omch2
  omegal: omega_de
# Evaluations per second.
speed: 10000
