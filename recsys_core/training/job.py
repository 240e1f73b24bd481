"""Everything that decides a run's numbers, beside its data."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from recsys_core.settings import Settings
from recsys_core.tasks import Task

if TYPE_CHECKING:
    from recsys_core.models.base import Model


@dataclass(frozen=True)
class Job:
    model: type["Model"]
    settings: Settings
    task: Task
    device: str = "cpu"

    @classmethod
    def of(
        cls, model: type["Model"], used: Mapping[str, Any], task: Task, device: str = "cpu"
    ) -> "Job":
        """From the settings that the model uses."""
        settings = Settings.of({"loss": task.losses[0], **used})
        return cls(model, settings, task, device if model.uses_gpu else "cpu")
