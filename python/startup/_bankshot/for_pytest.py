"""pytest loads the fixture as one of its own plug-ins, so that no package has to be installed for it."""

from typing import Any


def adapt(config: Any) -> None:
    config.default_plugins += (f"{__package__}.fixture",)
