"""The linear-response reconstruction of w(z). Knows nothing of Cobaya."""
