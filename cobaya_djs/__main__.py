"""`python -m cobaya_djs` is the `cobaya-djs` command."""

from cobaya_djs.cli import main

if __name__ == "__main__":
    main(prog_name="cobaya-djs")
