"""Options of a comparison that are not settings of any one run."""

from recsys_core.settings import SPECS, Spec
from recsys_core.splits.protocol import PROTOCOL_SPECS

SERVICE_PORT = 8600  # unless `recsys serve` is told another
RUN_SPECS = {
    "models": Spec("Models", "The models to train.", "names"),
    "seeds": Spec(
        "Seeds", "Train each model with this many seeds, to see how much is luck.", "whole", 1, 20
    ),
    "device": Spec(
        "Device",
        "Auto takes a CUDA GPU if a trial step works on it, for the models that fit its memory.",
        "choice",
        choices=("auto", "cpu", "cuda"),
    ),
}
TRAINING_SPECS = PROTOCOL_SPECS | RUN_SPECS | SPECS
BUDGET = Spec("Seconds per model", "Each model is tuned for this long.", "number", 1, 86_400)
FOLDS = Spec(
    "Periods",
    "For the time split: compare on this many test periods, to see whether the winner holds.",
    "whole",
    2,
    12,
)
AUTO_SECONDS = Spec(
    "Seconds to try everything",
    "The time for the race, the tuning and the test.",
    "number",
    1,
    86_400,
)
USUAL_AUTO_SECONDS = 60.0
