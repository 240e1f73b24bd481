from recsys_core.tasks.task import Scale  # noqa: F401
