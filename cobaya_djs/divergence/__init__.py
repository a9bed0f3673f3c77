"""The Jensen-Shannon divergence and its likelihoods, on plain arrays."""
