"""The figures of Stephens, Vannah & Gleiser 2020, and of Saini 2003."""
