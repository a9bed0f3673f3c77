# The posterior covariance of bao_bbn.
covmat_params: [ombh2, omch2, H0]
covmat:
- [3.00491e-07, 7.14133e-07, 0.000244918]
- [7.14133e-07, 2.42702e-05, 0.00160468]
- [0.000244918, 0.00160468, 0.357268]
