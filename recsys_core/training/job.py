"""Everything that decides a run's numbers, beside its data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from recsys_core.settings import Settings
from recsys_core.tasks import Task

if TYPE_CHECKING:
    from recsys_core.contract.model import Model


@dataclass(frozen=True)
class Job:
    model: type["Model"]
    settings: Settings
    task: Task
    device: str = "cpu"
    validates_only: bool = False  # stop before the refit and the test
    # With these it is a refit alone: the epochs of each phase, and the model's own choices.
    refit_epochs: Sequence[int] = ()
    refit_choices: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls, model: type["Model"], used: Mapping[str, Any], task: Task, device: str = "cpu"
    ) -> "Job":
        """From the settings that the model uses."""
        settings = Settings.of({"loss": task.losses[0], **used})
        return cls(model, settings, task, device if model.uses_gpu else "cpu")

    @property
    def phases(self) -> list[type["Model"]]:
        return [*self.model.pretraining(self.settings), self.model]

    def seed(self, phase: int, epoch: int) -> None:
        """Each epoch has its own stream, so a checkpoint needs no generator state."""
        seed = int(np.random.SeedSequence([self.settings.seed, phase, epoch]).generate_state(1)[0])
        torch.default_generator.manual_seed(seed)
        if self.device == "cuda":
            torch.cuda.manual_seed(seed)
