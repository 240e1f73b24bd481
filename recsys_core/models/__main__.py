"""Record the built-in models' code as it stands. See versions.py."""

import json

from recsys_core.models import MODELS
from recsys_core.models.variants import VARIANTS
from recsys_core.models.versions import RECORD, code_digest

digests = {key: code_digest(model) for key, model in (MODELS | VARIANTS).items()}
RECORD.write_text(json.dumps(digests, indent=2) + "\n", "utf-8")
