"""From a model to its top lists. The evaluator and `recommend` both come through here."""
