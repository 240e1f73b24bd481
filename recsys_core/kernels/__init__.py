"""Optional speed on the CPU. This module is the one door to it: nothing else imports the others.

They use numba and PyTorch's private names, so they are imported on first use, and whatever fails
in them leaves the work to the plain code.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pkgutil import resolve_name
from typing import Any

from torch import Tensor

from recsys_core.contract.fast_paths import is_fm
from recsys_core.errors import ArenaError

_failed: set[str] = set()
_loop = cache(resolve_name)


def ran(loop: str, *arguments: object) -> bool:
    """Run a loop, named as `file:function`. If it cannot be, the caller must do its work.

    A loop fails as it is imported or compiled, and so before it has written to an argument.
    """
    if loop in _failed:
        return False
    try:
        _loop(f"{__name__}.loops.{loop}")(*arguments)
    except MemoryError:
        raise
    except Exception as error:
        _note_failure(loop, repr(error))
        return False
    return True


class Steps:
    """One run's training steps: compiled, and `plain` from the first that fails.

    Both ways move the same weights and moments, so the plain one can take over at any step.
    """

    def __init__(
        self, optimizer: Any, loss: Callable[..., Tensor], group: int, plain: Callable[..., Any]
    ) -> None:
        self.optimizer, self.plain, self.fault = optimizer, plain, ""
        self.compiled: Callable[[Sequence[Tensor], int], Iterator[float]] | None = None
        try:
            from recsys_core.kernels.compiled_optimizer import CompiledOptimizer

            model, compiled = optimizer.model, CompiledOptimizer(optimizer, group)
            if model.settings.loss != "softmax" and is_fm(model):
                self.compiled = compiled.train_fm
            else:
                from recsys_core.kernels.compiled_steps import CompiledSteps

                self.compiled = CompiledSteps(compiled, loss).train
        except Exception as error:
            self.fault = repr(error)

    def __call__(self, columns: Sequence[Tensor], batch_size: int) -> Tensor | float:
        """Many steps. Returns the summed loss."""
        total, before = 0.0, self.optimizer.steps
        if self.compiled:
            try:
                for loss in self.compiled(columns, batch_size):
                    total += loss
                return total
            except (ArenaError, MemoryError):
                raise
            except Exception as error:
                self.compiled, self.fault = None, repr(error)
        done = (self.optimizer.steps - before) * batch_size
        total += self.plain([column[done:] for column in columns], batch_size)
        _note_failure("steps", self.fault)  # only now, as a fault of the model's own comes again
        return total


def _note_failure(part: str, fault: str) -> None:
    if not _failed:
        logging.getLogger(__name__).warning(
            "Compiled code failed, so the work goes on in the plain way, which is slower: %s", fault
        )
    _failed.add(part)
