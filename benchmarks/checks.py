"""Runs the checks that a script's command line names."""

import sys


def main(checks):
    """Each check has a one-line docstring, and yields labelled numbers or texts."""
    known = {check.__name__: check for check in checks}
    if set(sys.argv[1:]) - set(known):
        sys.exit(f"Choose among: {' '.join(known)}")
    for name in sys.argv[1:] or known:
        print(f"{name}: {known[name].__doc__.splitlines()[0]}")
        for label, value in known[name]():
            print(
                f"  {label}: {value if isinstance(value, str) else format(value, '.3g')}",
                flush=True,
            )
