# A family of w(a), handed to camb or the emulator as a table. That theory needs the options in
# yamls/fragments/w_table.yaml. Give the family's parameters in `params`.

# cpl, or the name of a Python module of your own that defines FAMILY
model: cpl

# Evaluations per second
speed: 50000
