"""The module that an option names, for families of w(a) and for statistics."""

import pkgutil
from typing import Any

from cobaya_djs.errors import InputError


def named_module(name: object, package: str, defines: str, kind: str) -> Any:
    """One in `package` by its bare name, or else any that Python finds and that `defines` this."""
    known = [module.name for module in pkgutil.iter_modules(pkgutil.resolve_name(package).__path__)]
    bare = str(name).lower()
    try:
        module = pkgutil.resolve_name(f"{package}.{bare}" if bare in known else str(name))
        getattr(module, defines)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"There is no {kind} {name!r} ({error}). Choose {', '.join(known)}, or name a "
            f"module of your own that defines {defines}."
        ) from None
    return module
