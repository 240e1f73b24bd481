"""What can be predicted. Code elsewhere asks the task, and never compares its name."""

from typing import Any

from recsys_core.tasks.click import Click
from recsys_core.tasks.like import Like
from recsys_core.tasks.ranking import Ranking
from recsys_core.tasks.rating import Rating
from recsys_core.tasks.task import Task

TASKS: dict[str, type[Task]] = {task.key: task for task in (Rating, Like, Ranking)}
# The default comes first.
TASKS_BY_VALUE_KIND: dict[str, tuple[type[Task], ...]] = {
    "stars": (Rating, Like, Ranking),
    "binary": (Like, Ranking),
    "counts": (Ranking, Like),
    "none": (Ranking,),
    "label": (Click,),
}


def stored_task(key: str, **options: Any) -> Task:
    return (Click if options.get("resampled") else TASKS[key])(**options)
