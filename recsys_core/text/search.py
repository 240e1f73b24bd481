"""What became of a trial, and what a search tried."""

from recsys_core.text.finding import Kind


class TrialReason(Kind):
    DELETED = "Its run was deleted."
    STOPPED = "Someone stopped it."
    ERROR = "{error}"
    TOO_GOOD = "Too good to be true: {doubt}."


class Searched(Kind):
    LEADS = "{label} leads, with a validation {metric} of {score:.4f}."
    TRAINING = "Training {labels}"
    TESTING = "Testing the finalists"
    TRIED = (
        "Tried on validation: {untuned} at their defaults and {tuned} tuned, of which {dropped} "
        "dropped early. Finalists, which alone are tested: {finalists}."
    )
    NONE_FINISHED = "No model finished, so nothing is known of them."
    NONE_IN_TIME = "No model finished in the time, so nothing is known of them. Give it longer."
    NO_TIME = "Skipped for lack of time: {labels}."
    NO_TIME_FOR_MORE = "Skipped for lack of time: {labels}, and {more} more."
    FAILED = "{label} failed: {reason}"
