"""Chains, fits and checks of a run. They return results, and write no report."""
