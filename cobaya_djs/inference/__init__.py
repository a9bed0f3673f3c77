"""Chains, fits and checks of a run. They return results, and draw and write nothing.

A long job has a `key` and a method `run(store, processes)`. The caller chooses the store, a
folder in which each finished task is kept.
"""
