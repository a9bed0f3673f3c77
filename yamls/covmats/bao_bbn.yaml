# The posterior covariance of bao_bbn.
covmat_params: [ombh2, omch2, H0]
covmat:
- [2.83639e-07, 7.0383e-07, 0.000233763]
- [7.0383e-07, 2.41365e-05, 0.00165151]
- [0.000233763, 0.00165151, 0.358858]
