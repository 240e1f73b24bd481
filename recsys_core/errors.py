"""Errors whose message is written for the user, and is shown without a traceback."""

import shlex
from collections.abc import Callable, Mapping, Sequence


class ArenaError(Exception):
    """Something the user can understand and act on."""


class InputError(ArenaError, ValueError):
    """Data or a setting that cannot be used. `option` names the option that would settle it."""

    def __init__(self, reason: str, option: str | None = None, choices: Sequence[str] = ()) -> None:
        self.reason, self.option, self.choices = reason, option, list(choices)
        super().__init__(self.advice(option))

    def advice(self, option_name: str | None) -> str:
        """The message, with the option spelled as the caller's interface spells it."""
        if not option_name:
            return self.reason
        choices = f" to one of: {', '.join(self.choices[:20])}" if self.choices else ""
        return f"{self.reason} Set {option_name}{choices}."

    def spelled(self, spell: Callable[[str], str]) -> str:
        """`spell` gives an option's name in the caller's interface."""
        return self.advice(self.option and spell(self.option))


class OptionsError(InputError):
    """It is settled by giving these options these values."""

    def __init__(self, reason: str, wanted: Mapping[str, str]) -> None:
        self.wanted = dict(wanted)
        super().__init__(reason)
        self.args = (self.spelled(str),)

    def spelled(self, spell: Callable[[str], str]) -> str:
        steps = (f"{spell(name)} to {shlex.quote(value)}" for name, value in self.wanted.items())
        return f"{self.reason} Set {' and '.join(steps)}."


class UnavailableError(InputError):
    """A model needs more memory than this machine has, or something that this data lacks."""


class StoreError(ArenaError):
    """The home folder cannot be read or written."""


class TrainingError(ArenaError):
    """A run cannot go on."""


class DivergedError(TrainingError):
    """The loss blew up. Training the same run again would end the same way."""


class PluginError(InputError):
    """A fault in the user's own code. Its message holds a traceback, of several lines."""
