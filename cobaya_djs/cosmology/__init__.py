"""Dark energy, expansion and growth. Knows nothing of Cobaya."""
