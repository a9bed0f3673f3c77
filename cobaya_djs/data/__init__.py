"""Measurements as frozen dataclasses, and their readers. Knows nothing of Cobaya."""
