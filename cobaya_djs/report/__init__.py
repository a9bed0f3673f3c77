"""Plots and tables of results, and the calls that write them."""
