# w0 + wa < 0, so that matter dominates at early times. The second cut removes a sliver of
# the prior, at w0 > 0, where over half of the density at last scattering would be dark energy.
matter_era: "lambda w, wa: 0 if w + wa < 0 and 1.2 * w + wa < 0 else -np.inf"
