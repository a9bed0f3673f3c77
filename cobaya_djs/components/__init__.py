"""Thin Cobaya classes, each with its .yaml and .bibtex."""
