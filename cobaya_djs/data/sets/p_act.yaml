kind: cmb
title: ACT DR6 with Planck 2018's larger scales (P-ACT)
reader: parts
parts: [plik_lite, act_dr6]  # Planck's bands end where act_dr6 says, under `beside`
measures: [Planck, ACT]
if_counted_twice: "`p_act` holds both Planck and ACT from l = 30. Remove the other likelihood."
nuisances:
  A_act:
    powers: {TT: -2, TE: -2, EE: -2}
    prior: {dist: norm, loc: 1, scale: 0.003}
    ref: {dist: norm, loc: 1, scale: 0.002}
    proposal: 0.0005
    latex: A_\mathrm{ACT}
  P_act:
    powers: {TE act_dr6: -1, EE act_dr6: -2}
    prior: {min: 0.9, max: 1.1}
    ref: {dist: norm, loc: 1, scale: 0.002}
    proposal: 0.001
    latex: p_\mathrm{ACT}
chi2: 383.975
