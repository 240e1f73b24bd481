"""Everything that decides a run's numbers, beside its data, and the learner for each model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from recsys_core.contract.abilities import pretraining
from recsys_core.contract.custom_model import CustomModel, ResumableModel
from recsys_core.contract.embedding_model import EmbeddingModel
from recsys_core.contract.model import Model
from recsys_core.contract.module_model import ModuleModel
from recsys_core.contract.training_data import TrainingContext
from recsys_core.settings import Settings
from recsys_core.tasks import Task
from recsys_core.training.custom_learner import CustomLearner, ResumableLearner
from recsys_core.training.learner import Learner, OwnLearner
from recsys_core.training.module_learner import ModuleLearner
from recsys_core.training.table_learner import TableLearner


@dataclass(frozen=True)
class Job:
    model: type[Model]
    settings: Settings
    task: Task
    device: str = "cpu"
    validates_only: bool = False  # stop before the refit and the test
    # With these it is a refit alone: the epochs of each phase, and the model's own choices.
    refit_epochs: Sequence[int] = ()
    refit_choices: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls, model: type[Model], used: Mapping[str, Any], task: Task, device: str = "cpu"
    ) -> "Job":
        """From the settings that the model uses."""
        settings = Settings.of({"loss": task.losses[0], **used})
        return cls(model, settings, task, device if model.uses_gpu else "cpu")

    @property
    def phases(self) -> list[type[Model]]:
        return [*pretraining(self.model, self.settings), self.model]

    def seed(self, phase: int, epoch: int) -> None:
        """Each epoch has its own stream, so a checkpoint needs no generator state."""
        seed = int(np.random.SeedSequence([self.settings.seed, phase, epoch]).generate_state(1)[0])
        torch.default_generator.manual_seed(seed)
        if self.device == "cuda":
            torch.cuda.manual_seed(seed)


def learner_for(model: Model, context: TrainingContext) -> Learner:
    match model:
        case OwnLearner():
            return model.learner(context)
        case EmbeddingModel():
            return TableLearner(model, context)
        case ModuleModel():
            return ModuleLearner(model, context)
        case ResumableModel():
            return ResumableLearner(model, context)
        case CustomModel():
            return CustomLearner(model, context)
    raise NotImplementedError(f"{model.title} needs a learner.")
