"""The queue, the pool, and the places where a run can be trained."""
