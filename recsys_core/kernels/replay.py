"""The calls that one training step makes, kept with their memory so that they can be made again.

On the CPU, Python and autograd take longer over a small step than its arithmetic does. A replay
has neither: it repeats PyTorch's operations and our kernels, forward and back, on fixed buffers.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import torch
from numpy import ndarray
from torch import Tag, Tensor, from_numpy
from torch.utils._python_dispatch import TorchDispatchMode

from recsys_core.parallel import in_parallel, row_blocks

Call = Callable[[], object]
aten = torch.ops.aten
# The commonest operations, by the routes that take least time to call.
QUICKER: dict[object, Any] = {
    aten.add.Tensor: torch.add,
    aten.cat.default: torch.cat,
    aten.mul.Tensor: torch.mul,
    aten.sum.default: partial(torch.sum, dim=None),
    aten.sum.dim_IntList: torch.sum,
}
ZEROS = {aten.zeros.default, aten.zeros_like.default, aten.new_zeros.default}
DEPENDS_ON_VALUES = {Tag.data_dependent_output, Tag.dynamic_output_shape}


def empty(*shape: int) -> ndarray:
    """PyTorch aligns its memory, and the digits of a product can depend on the alignment."""
    return torch.empty(shape, dtype=torch.float32).numpy()


def as_array(tensor: Tensor) -> ndarray:
    return tensor.detach().contiguous().numpy()


def product(left: ndarray, right: ndarray, out: ndarray) -> Call:
    return partial(torch.mm, from_numpy(left), from_numpy(right), out=from_numpy(out))


@dataclass
class Blocks:
    """Calls for each block of a batch. A block goes through all of its own while in the cache."""

    blocks: tuple[slice, ...]
    calls: list[list[Call]]

    def __call__(self) -> None:
        in_parallel(_make, self.calls)


def _make(calls: list[Call]) -> None:
    for call in calls:
        call()


class Recording(TorchDispatchMode):
    """Kernels are always run through it. It sees PyTorch's operations inside its `with`."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: list[Call] = []
        self.outline: list[object] = []  # the same for two steps that differ only in their values
        self.replayable, self._watching = True, True
        self.has_side_effects = False  # it draws random numbers, or writes to what it did not make
        self._made: dict[int, Any] = {}  # by address. Kept, so that no address is used twice

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or PyTorch imports its compiler, which takes seconds

    def replay(self) -> None:
        with torch.no_grad():
            _make(self.calls)

    def count_as_made(self, *tensors: Tensor) -> None:
        self._made |= {_address(each): each for each in tensors}

    def run(self, kernel: Callable[..., object], *arguments: object) -> None:
        self.calls.append(partial(kernel, *arguments))
        self.calls[-1]()

    def run_in_blocks(
        self, blocks: tuple[slice, ...], calls_for: Callable[[int, slice], list[Call]]
    ) -> None:
        """For work in which each row depends on that row alone."""
        self._watching = False
        try:
            new = Blocks(blocks, [calls_for(*each) for each in enumerate(blocks)])
            new()
        finally:
            self._watching = True
        last = self.calls[-1] if self.calls else None
        if isinstance(last, Blocks) and last.blocks == blocks:
            for earlier, more in zip(last.calls, new.calls, strict=True):
                earlier += more
        else:
            self.calls.append(new)

    def run_on_rows(self, kernel: Callable[..., object], *arrays: ndarray) -> None:
        blocks = row_blocks(len(arrays[0]))
        self.run_in_blocks(blocks, lambda _, b: [partial(kernel, *(each[b] for each in arrays))])

    def __torch_dispatch__(self, op: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        if not self._watching:
            return op(*args, **(kwargs or {}))
        # As they are now, since an operation may change a tensor's shape in place.
        given, named = _mapped(Tensor.detach, args), _mapped(Tensor.detach, kwargs or {})
        result = op(*args, **(kwargs or {}))
        inputs, outputs = _tensors([given, named]), _tensors(_mapped(Tensor.detach, result))
        if DEPENDS_ON_VALUES.intersection(op.tags) and not _only_picks_rows(op, inputs):
            self.replayable = False
        if any(each.layout != torch.strided for each in outputs + inputs):
            self.replayable = False
        if not self.replayable:
            return result
        self.outline.append((op, _mapped(self._identity, [given, named])))
        read = set(map(_address, inputs))
        made = [each for each in outputs if _address(each) not in read]
        self.count_as_made(*made)
        writes = op._schema.is_mutable and _address(inputs[0]) not in self._made
        self.has_side_effects |= writes or Tag.nondeterministic_seeded in op.tags
        if op._schema.is_mutable and Tag.inplace_view not in op.tags and not made:
            self.calls.append(partial(op, *given, **named))
        elif made and "empty" not in op.__name__:
            self.calls.append(_filling(op, given, named, outputs))
        return result

    def _identity(self, tensor: Tensor) -> object:
        """One from outside, such as from NumPy, must be the very same in the next step."""
        if _address(tensor) in self._made or not tensor.numel():
            return tensor.shape
        self._made[-_address(tensor)] = tensor
        return tensor.shape, tensor.data_ptr()


def _only_picks_rows(op: Any, inputs: list[Tensor]) -> bool:
    """Indexing gives a shape that depends on values only when it is by a mask."""
    by_mask = any(each.dtype in (torch.bool, torch.uint8) for each in inputs[1:])
    return op is aten.index.Tensor and not by_mask


def _filling(op: Any, given: Any, named: dict[str, Any], outputs: list[Tensor]) -> Call:
    """The operation again, into the same outputs."""
    if op in QUICKER:
        return partial(QUICKER[op], *given, **named, out=outputs[0])
    if op in ZEROS:
        return outputs[0].zero_
    if op is aten.clone.default:
        return partial(outputs[0].copy_, given[0])
    if len(outputs) == 1 and (in_place := _with_out(op)):
        return partial(in_place, *given, **named, out=outputs[0])

    def fill() -> None:
        for output, values in zip(outputs, _tensors(op(*given, **named)), strict=True):
            output.copy_(values)

    return fill


@cache
def _with_out(op: Any) -> Any:
    def arguments(overload: Any) -> list[tuple[str, str]]:
        return [(each.name, str(each.type)) for each in overload._schema.arguments]

    overloads = (getattr(op.overloadpacket, name) for name in op.overloadpacket.overloads())
    wanted = [*arguments(op), ("out", "Tensor")]
    return next((each for each in overloads if arguments(each) == wanted), None)


def _address(tensor: Tensor) -> int:
    return tensor.untyped_storage().data_ptr()


def _mapped(change: Callable[[Tensor], object], nested: Any) -> Any:
    if isinstance(nested, dict):
        return {name: _mapped(change, each) for name, each in nested.items()}
    if isinstance(nested, list | tuple):
        return [_mapped(change, each) for each in nested]
    return change(nested) if isinstance(nested, Tensor) else nested


def _tensors(nested: Any) -> list[Tensor]:
    found: list[Tensor] = []
    _mapped(found.append, nested)
    return found
