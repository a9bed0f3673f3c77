# `data: p_act` brings A_act and P_act. Planck's other likelihoods share the first.
A_planck:
  value: "lambda A_act: A_act"
  derived: false
