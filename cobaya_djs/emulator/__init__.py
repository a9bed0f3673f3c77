"""The CAMB emulator and its fitting. Knows nothing of Cobaya."""
