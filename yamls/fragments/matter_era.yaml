# w0 + wa < 0, so that matter dominates at early times.
matter_era: "lambda w, wa: 0 if w + wa < 0 else -np.inf"
