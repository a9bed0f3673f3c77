"""Families of w(a) that a run can name. Each module defines `FAMILY`."""
