covmat: null
