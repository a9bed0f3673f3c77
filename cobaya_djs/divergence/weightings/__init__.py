"""One module for each value of the options `weighting` and `statistic`."""
