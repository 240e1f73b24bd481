"""Record the built-in models' code as it stands. See versions.py."""

import json
from typing import Any

from recsys_core.contract.versions import RECORD, code_digest
from recsys_core.models.lesson_models import LESSON_MODELS
from recsys_core.registry.models import MODELS

models: list[Any] = [*MODELS.values(), *LESSON_MODELS.values()]
digests = {model.__name__: code_digest(model) for model in models}
RECORD.write_text(json.dumps(digests, indent=2) + "\n", "utf-8")
