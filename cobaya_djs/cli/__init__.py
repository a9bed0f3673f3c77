"""The `cobaya-djs` command. Each subcommand imports its work late, so that help is quick."""

from typing import Any

import click

from cobaya_djs import __version__
from cobaya_djs.cli.commands import COMMANDS
from cobaya_djs.cli.reconstruct import reconstruct
from cobaya_djs.errors import InputError


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from None


@click.group(
    cls=_Group,
    commands=[*COMMANDS, reconstruct],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__)
def main() -> None:
    """Jensen-Shannon likelihoods and free-form w(z) for Cobaya.

    Example: cobaya-djs demo
    """
