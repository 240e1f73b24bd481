"""What goes into the log, which must hold nothing of any request."""

import traceback
from collections.abc import Callable
from typing import TypeAlias

Log: TypeAlias = Callable[[str], None]


def without_messages(error: BaseException) -> str:
    """Its kind and its traceback. A message may quote an id, so none is shown."""
    frames = "".join(traceback.format_tb(error.__traceback__)).rstrip()
    own = f"{type(error).__name__}, at:\n{frames}"
    return f"{own}\nfrom {without_messages(error.__cause__)}" if error.__cause__ else own
